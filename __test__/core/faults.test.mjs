import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import {
  gone,
  inTime,
  isAlive,
  KIND,
  localTest,
  own,
  processInfo,
  root,
  sh,
  signalOwn,
  startHost,
  superviseAndRecord,
  tempDir,
} from '../support/index.mjs';
import { answers, ECHO } from './specs.mjs';

/** A session whose leader and child ignore SIGHUP, beside one that must come to no harm. */
async function withKeeper(t, spec) {
  const { supervisor, log } = await superviseAndRecord(t);
  const other = supervisor.open('other', ECHO);
  const script = "trap '' HUP; sleep 60 & echo $!; read line || sleep 60; exit 3";
  const session = supervisor.open('a', sh(script, { graceMs: 200, ...spec }));
  const child = Number((await log.output(/(\d+)\r/, { id: 'a' }))[1]);
  const keeperPid = processInfo(session.pid).parent;
  assert.match(processInfo(keeperPid).name, /^ptyvisor-keep/);
  const host = KIND === 'local' ? process.pid : processInfo(keeperPid).parent;
  const [keeper, ...tree] = [keeperPid, session.pid, child].map((pid) => own(pid, host));
  t.after(() => [keeper, ...tree].forEach((info) => signalOwn(info)));
  return { session, log, keeper, tree, assertOtherUnharmed: () => answers(other, log) };
}

/** A copy that a test may damage. `run()` starts a session from it, and gives its pty-exit or pty-failed. */
function copyOfThePackage(t) {
  const copy = join(tempDir(), 'a cópy');
  for (const part of ['package.json', 'dist', 'native']) {
    cpSync(join(root, part), join(copy, part), { recursive: true, dereference: true });
  }
  symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
  const main = ({ Supervisor }) => {
    const session = new Supervisor().open('a', { command: 'true' });
    return new Promise((resolve) => session.on('pty-failed', resolve).on('pty-exit', resolve));
  };
  return { keeper: join(copy, 'native', 'ptyvisor-keeper'), run: () => startHost(t, main, { cwd: copy }).report() };
}

/** Opens sessions until one fails, closes some, and tries again. */
async function exhaust({ Supervisor }) {
  const supervisor = new Supervisor();
  const { once } = await import('node:events');
  const events = [];
  for (const type of ['pty-failed', 'pty-exit']) supervisor.on(type, (event) => events.push(event));
  let session;
  do {
    session = supervisor.open(`${supervisor.list().length}`, { command: 'cat', raw: true, restart: 'always' });
  } while (await session.started().catch(() => false));
  const report = { events: [...events], state: session.state };

  const [first, ...rest] = supervisor.list().slice(0, -1);
  await Promise.all(rest.map((each) => each.close()));
  await session.restart();
  report.echoes = await Promise.all(
    [first, session].map(async (each) => {
      const echo = once(each, 'pty-data');
      each.write('!');
      return String((await echo)[0].data);
    }),
  );
  await supervisor.close();
  return report;
}

function assertRanOut({ events, state, echoes }, code, message) {
  assert.deepEqual(
    events.map(({ type, error }) => [type, error?.code]),
    [['pty-failed', code]],
  );
  assert.match(events[0].error.message, message);
  assert.deepEqual([state, echoes], ['ended', ['!', '!']]);
}

describe('faults', { concurrency: 4 }, () => {
  test('when the keeper is killed, the program is ended and its exit is reported', async (t) => {
    const { session, keeper, tree, assertOtherUnharmed } = await withKeeper(t);
    signalOwn(keeper, 'SIGKILL');
    const { exitCode } = await inTime(session.ended(), 'the exit');
    assert.deepEqual([exitCode, tree.filter(isAlive)], [null, []]);
    await assertOtherUnharmed();
    await session.restart();
  });

  test('a killed keeper counts as a failure under the policy', async (t) => {
    const { log, keeper, tree } = await withKeeper(t, { restart: { when: 'on-failure', delayMs: 1 } });
    signalOwn(keeper, 'SIGKILL');
    await log.event('pty-started', { cause: 'replace' });
    assert.deepEqual(tree.filter(isAlive), []);
  });

  for (const signal of ['SIGSTOP', 'SIGTERM', 'SIGHUP', 'SIGINT']) {
    test(`after ${signal} to the keeper, stop still ends the whole tree`, async (t) => {
      const { session, keeper, tree, assertOtherUnharmed } = await withKeeper(t);
      signalOwn(keeper, signal);
      await assertOtherUnharmed();
      await inTime(session.stop(), 'stop');
      assert.deepEqual(tree.filter(isAlive), []);
      await gone(keeper);
    });
  }

  test('a keeper that is stopped in the middle of a teardown still finishes it', async (t) => {
    const script = "trap '' HUP; sleep 60 & trap '' TERM; echo $!; exec sleep 60";
    const { session, log, keeper, tree } = await withKeeper(t, sh(script, { graceMs: 1000 }));
    const stopped = session.stop();
    await gone(tree[1]);
    signalOwn(keeper, 'SIGSTOP');
    await inTime(stopped, 'stop');
    assert.deepEqual([log.all('pty-exit', { id: 'a' })[0].signal, tree.filter(isAlive)], ['SIGKILL', []]);
  });

  test("a stopped keeper does not hide the program's exit", async (t) => {
    const { session, keeper, tree } = await withKeeper(t);
    signalOwn(keeper, 'SIGSTOP');
    session.write('\n');
    assert.equal((await inTime(session.ended(), 'the exit')).exitCode, 3);
    assert.deepEqual(tree.filter(isAlive), []);
  });

  localTest("a keeper's file that is missing is a pty-failed that names it", async (t) => {
    const { keeper, run } = copyOfThePackage(t);
    rmSync(keeper);
    const { error } = await run();
    assert.deepEqual([error.code, error.path], ['ENOENT', keeper]);
    assert.ok(error.message.includes(keeper), error.message);
  });

  localTest("a keeper's file that has lost its executable bit is repaired", async (t) => {
    const { keeper, run } = copyOfThePackage(t);
    chmodSync(keeper, 0o644);
    assert.equal((await run()).exitCode, 0);
  });

  localTest("a keeper's file that cannot be made executable is a pty-failed that names it", async (t) => {
    const { keeper, run } = copyOfThePackage(t);
    rmSync(keeper);
    mkdirSync(keeper);
    const { error } = await run();
    assert.deepEqual([error.code, error.path], ['EACCES', keeper]);
    assert.ok(error.message.includes(keeper), error.message);
  });

  // Each limit is reached by another of the descriptors that a start needs.
  for (const limit of [60, 61, 62, 63]) {
    localTest(`running out of descriptors at ${limit} fails that start alone`, async (t) => {
      const host = startHost(t, exhaust, { via: ['sh', '-c', `ulimit -n ${limit}; exec "$@"`, 'sh'] });
      assertRanOut(await host.report(), 'EMFILE', /descriptors|open files/i);
    });
  }

  // The host gets a mount namespace of its own, in which there are just four ptys.
  const fourPtys = [
    'unshare',
    '--map-root-user',
    '--mount',
    'sh',
    '-c',
    `
    mount -t devpts -o newinstance,max=4,ptmxmode=666 devpts /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx &&
    exec "$@"`,
    'sh',
  ];
  const skip = spawnSync(fourPtys[0], [...fourPtys.slice(1), 'true']).status !== 0 && 'needs user namespaces';
  localTest('running out of ptys fails that start alone', { skip }, async (t) => {
    assertRanOut(await startHost(t, exhaust, { via: fourPtys }).report(), 'ENOSPC', /pty|terminal/i);
  });
});
