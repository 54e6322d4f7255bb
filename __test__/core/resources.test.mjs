// Descriptors, threads, CPU and memory, each measured from outside on a host that does nothing else.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  bytesWritten,
  descendantsOf,
  fixture,
  footprint,
  localTest,
  needs,
  processInfo,
  startProgram,
  until,
} from '../support/index.mjs';
import { ECHO, FLOOD, IDLE } from './specs.mjs';

/** A host that runs the functions it is sent; see the fixture. */
function remoteHost(t, via = []) {
  const [command, ...args] = [...via, process.execPath, '--expose-gc', fixture('remote-host.mjs')];
  const host = startProgram(t, command, args);
  let calls = 0;
  return {
    pid: host.child.pid,
    async run(code, ...input) {
      host.child.stdin.write(`${JSON.stringify([(calls += 1), String(code), input])}\n`);
      return JSON.parse((await host.output(new RegExp(`^${calls} (.*)\n`, 'm')))[1]);
    },
  };
}

const openMany = (supervisor, from, to, spec) =>
  Promise.all(Array.from({ length: to - from }, (_, index) => supervisor.open(`${from + index}`, spec).started()));

/** How often the threads of these processes have been woken. */
function wakeUps(pids, threadsOf = (pid) => readdirSync(`/proc/${pid}/task`)) {
  const statuses = pids.flatMap((pid) => threadsOf(pid).map((id) => readFileSync(`/proc/${pid}/task/${id}/status`)));
  return String(statuses)
    .match(/(?<=ctxt_switches:\s+)\d+/g)
    .reduce((sum, count) => sum + Number(count), 0);
}

/** Resolves once neither the host nor anything below it has run at all for 300 ms. */
function fallsIdle(host) {
  const pids = [host.pid, ...descendantsOf(host.pid).map(({ pid }) => pid)];
  const activity = () => `${wakeUps(pids)} ${pids.map((pid) => processInfo(pid)?.cpuTicks)}`;
  return until(async () => {
    const before = activity();
    await sleep(300);
    return activity() === before;
  }, 'the host and its children to fall idle');
}

describe('resources', { concurrency: 2 }, () => {
  localTest('500 sessions take a fixed number of threads, never wake, and leave nothing behind', async (t) => {
    const host = remoteHost(t, ['sh', '-c', 'ulimit -n "$(ulimit -Hn)"; exec "$@"', 'sh']);
    await host.run(openMany, 0, 1, ECHO);
    await host.run((supervisor) => supervisor.get('0').close());
    const before = footprint(host.pid);
    const starts = await host.run(openMany, 0, 500, ECHO);
    await fallsIdle(host);
    const busy = footprint(host.pid);
    assert.ok(busy.threads <= before.threads + 8, `${before.threads} threads became ${busy.threads}`);
    assert.ok(busy.descriptors <= before.descriptors + 3 * 500, `${busy.descriptors} descriptors`);
    assert.deepEqual(readdirSync(`/proc/${starts.at(-1).pid}/fd`), ['0', '1', '2']);

    await host.run((supervisor) => Promise.all(supervisor.list().map((session) => session.close())));
    await until(() => descendantsOf(host.pid).length === 0, 'the last child or zombie to go');
    await until(() => footprint(host.pid).descriptors <= before.descriptors, 'the descriptors to be closed');
  });

  localTest('1,000 start and exit cycles leave descriptors, threads, zombies and memory flat', async (t) => {
    const host = remoteHost(t);
    const cycle = async (supervisor, count) => {
      await Promise.all(
        [0, 1, 2, 3].map(async (lane) => {
          for (let run = 0; run < count / 4; run += 1) {
            const spec = run % 10 ? { command: 'echo', args: ['hello'] } : { command: 'no-such-program' };
            const session = supervisor.open(`${lane} ${run}`, spec).on('pty-data', () => {});
            await session.ended().catch(() => {});
            await session.close();
          }
        }),
      );
      globalThis.gc();
    };
    await host.run(cycle, 200);
    const before = footprint(host.pid);
    for (let round = 0; round < 5; round += 1) await host.run(cycle, 200);
    await until(() => descendantsOf(host.pid).length === 0, 'the last child or zombie to go');
    await until(() => footprint(host.pid).descriptors <= before.descriptors, 'the descriptors to be closed');
    const after = footprint(host.pid);
    assert.ok(after.threads <= before.threads + 4, `${before.threads} threads became ${after.threads}`);
    assert.ok(after.privateKb - before.privateKb < 16_000, `${before.privateKb} KB became ${after.privateKb}`);
  });

  localTest('1 MB written to a child that never reads leaves the host idle and responsive', async (t) => {
    const host = remoteHost(t);
    await host.run(openMany, 0, 1, { ...IDLE, raw: true });
    await host.run(openMany, 1, 2, IDLE);
    await host.run((supervisor) => supervisor.list().map((session) => session.write('a line\n'.repeat(150_000))));
    await fallsIdle(host);
    await host.run((supervisor) => supervisor.close());
  });

  localTest('a program that has closed its terminal leaves the host idle', async (t) => {
    const host = remoteHost(t);
    await host.run(openMany, 0, 1, { command: 'sh', args: ['-c', 'exec sleep 300 <&- >&- 2>&-'] });
    await host.run((supervisor) => supervisor.get('0').write('a line\n'.repeat(150_000)));
    await fallsIdle(host);
  });

  localTest('a flood that nobody listens to never wakes the JavaScript thread', async (t) => {
    const host = remoteHost(t);
    const [{ pid }] = await host.run(openMany, 0, 1, FLOOD);
    await host.run((supervisor) => void supervisor.get('0').once('pty-data', () => {}));
    await until(async () => {
      const [woken, written] = [wakeUps([host.pid], (main) => [main]), bytesWritten(pid)];
      await until(() => bytesWritten(pid) > written + (8 << 20));
      return wakeUps([host.pid], (main) => [main]) === woken;
    }, '8 MB of output without a wake-up');
  });

  localTest('a child gets three descriptors and default signals, whatever the host has', needs('bash'), async (t) => {
    const host = remoteHost(t, ['bash', '-c', 'exec 100</dev/null; trap "" USR2 HUP 40; exec "$@"', 'bash']);
    const [{ pid }] = await host.run(openMany, 0, 1, ECHO);
    await fallsIdle(host);
    assert.deepEqual(readdirSync(`/proc/${pid}/fd`), ['0', '1', '2']);
    assert.match(readFileSync(`/proc/${pid}/status`, 'latin1'), /SigBlk:\s+0+\nSigIgn:\s+0+\n/);
  });

  localTest('child_process children inherit nothing of ours, even while sessions start', async (t) => {
    const listings = await remoteHost(t).run(async (supervisor) => {
      const { execFileSync } = await import('node:child_process');
      const list = () => String(execFileSync('ls', ['/proc/self/fd']));
      const seen = [list()];
      for (let round = 0; round < 40; round += 1) {
        for (const id of ['a', 'b', 'c']) supervisor.open(id, { command: 'cat' }).restart();
        await new Promise(setImmediate);
        seen.push(list());
      }
      return seen;
    });
    assert.deepEqual(new Set(listings), new Set([String(execFileSync('ls', ['/proc/self/fd']))]));
  });
});
