import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import {
  descendantsOf,
  inTime,
  isAlive,
  localTest,
  needs,
  own,
  PATIENCE_MS,
  processInfo,
  sh,
  signalOwn,
  startHost,
  superviseAndRecord,
  tempDir,
  until,
} from '../support/index.mjs';
import { answers, ECHO, MISSES_A_HANG_UP, stubborn } from './specs.mjs';

/** So long that a test which had to wait for even half of it would fail. */
const ENDLESS = { graceMs: 3 * PATIENCE_MS };
const WAIT = 'echo ready; while :; do sleep 0.05 & wait; done';

/** Stops a session once it has printed `ready`. */
async function stop(t, spec, prepare = () => {}) {
  const { supervisor, log } = await superviseAndRecord(t);
  const session = supervisor.open('a', spec);
  await log.output('ready');
  await prepare(session);
  const asked = performance.now();
  await inTime(session.stop(), 'stop');
  const [exit] = log.all('pty-exit');
  return { ...exit, tookMs: log.timeOf(exit) - asked, text: log.text() };
}

describe('ending', { concurrency: true }, () => {
  test('SIGTERM comes first, and teardown finishes as soon as all are gone', async (t) => {
    const { exitCode, signal, cause } = await stop(t, sh('sleep 300 & echo ready; exec sleep 300', ENDLESS));
    assert.deepEqual([exitCode, signal, cause], [null, 'SIGTERM', 'stopped']);
  });

  test('a worker that saves on SIGTERM gets to finish, and so do the programs it runs for that', async (t) => {
    const { exitCode, text } = await stop(t, sh(`trap 'sleep 0.3 && echo saved; exit 0' TERM; ${WAIT}`, ENDLESS));
    assert.deepEqual([exitCode, text], [0, 'ready\r\nsaved\r\n']);
  });

  test('a descendant that saves on SIGTERM gets to finish, though the leader ends at once', async (t) => {
    const worker = `trap "sleep 0.3 && echo saved; exit 0" TERM; ${WAIT}`;
    const { signal, text } = await stop(t, sh(`sh -c '${worker}' & wait`, ENDLESS));
    assert.deepEqual([signal, text], ['SIGTERM', 'ready\r\nsaved\r\n']);
  });

  const BASH = 'bash --norc --noprofile';
  for (const [where, shell, typed] of [
    ['in the foreground of bash', BASH, 'WORKER'],
    ['in the background of bash', BASH, 'WORKER &'],
    ['in the foreground of sh', 'sh -i', 'WORKER'],
    ['below one bash in another', BASH, `${BASH} -ic 'WORKER; :'`],
  ]) {
    test(`a worker that saves on SIGTERM gets to finish ${where}`, needs('bash'), async (t) => {
      const cwd = tempDir();
      writeFileSync(join(cwd, 'worker'), `trap 'sleep 0.3 && : >saved; exit' TERM; ${WAIT}`);
      const { supervisor, log } = await superviseAndRecord(t);
      const [command, ...args] = shell.split(' ');
      const session = supervisor.open('a', { command, args, cwd, env: { HISTFILE: '' }, ...ENDLESS });
      session.write(`${typed.replace('WORKER', 'sh worker')}\r`);
      await log.output('ready');
      await inTime(session.stop(), 'stop');
      assert.equal(existsSync(join(cwd, 'saved')), true);
    });
  }

  test('a worker in a session of its own is told to save, while its parent still lives', async (t) => {
    const worker = `trap "echo saved; exit 0" TERM; ${WAIT}`;
    const { text } = await stop(t, sh(`trap 'wait; exit' TERM; setsid sh -c '${worker}' & wait`, ENDLESS));
    assert.equal(text, 'ready\r\nsaved\r\n');
  });

  test("descendants: 'keep' hangs up on a child that handles SIGHUP, and lets it stay", async (t) => {
    const heard = join(tempDir(), 'heard');
    const child = `trap ": >${heard}" HUP; ${WAIT}`;
    let stays;
    await stop(t, sh(`sh -c '${child}' & wait`, { descendants: 'keep', graceMs: 200 }), ({ pid }) => {
      stays = own(descendantsOf(pid)[0].pid, pid);
      t.after(() => signalOwn(stays));
    });
    await until(() => existsSync(heard));
    assert.equal(isAlive(stays), true);
  });

  test('a stopped worker is woken to save', async (t) => {
    const spec = sh("trap 'echo saved; exit 0' TERM; echo ready; kill -STOP $$; sleep 300", ENDLESS);
    const { exitCode, text } = await stop(t, spec, ({ pid }) => until(() => processInfo(pid).state === 'T'));
    assert.deepEqual([exitCode, text], [0, 'ready\r\nsaved\r\n']);
  });

  for (const [command, ...args] of [
    ['sh', '-i'],
    ['bash', '--norc', '--noprofile'],
  ]) {
    test(`an interactive ${command} ends at once`, needs(command), async (t) => {
      const { cause } = await stop(t, { command, args, env: { PS1: 'ready', HISTFILE: '' }, ...ENDLESS });
      assert.equal(cause, 'stopped');
    });
  }

  test('SIGHUP comes at once to a process that handles it', async (t) => {
    assert.equal((await stop(t, sh(`trap : TERM; trap 'exit 5' HUP; ${WAIT}`, ENDLESS))).exitCode, 5);
  });

  test('a shell that sleeps through its SIGHUP gets another, and a worker that handles it does not', async (t) => {
    assert.equal((await stop(t, sh(MISSES_A_HANG_UP, ENDLESS))).exitCode, 5);
    const worker = sh("trap '' TERM; trap 'echo saving' HUP; echo ready; while :; do read line; done");
    assert.equal((await stop(t, worker)).text, 'ready\r\nsaving\r\n');
  });

  test('SIGHUP comes at once to a process that ignores SIGTERM', async (t) => {
    assert.equal((await stop(t, sh("trap '' TERM; echo ready; exec sleep 300", ENDLESS))).signal, 'SIGHUP');
  });

  test('SIGHUP comes to the rest at half of graceMs', async (t) => {
    const { signal, tookMs } = await stop(t, sh(`trap : TERM; ${WAIT}`, { graceMs: 3000 }));
    assert.equal(signal, 'SIGHUP');
    assert.ok(tookMs >= 1499, `${tookMs} ms`);
  });

  for (const [graceMs, expected] of [
    [0, 0],
    [300, 300],
    [undefined, 2000],
  ]) {
    test(`SIGKILL comes after ${expected} ms when graceMs is ${graceMs}`, async (t) => {
      const { signal, tookMs, survivors } = await stop(t, stubborn({ graceMs }));
      assert.deepEqual([signal, survivors], ['SIGKILL', []]);
      assert.ok(tookMs >= expected - 1, `${tookMs} ms`);
    });
  }

  test("a natural exit is reported with the leader's own code, once its descendants are gone", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const script = "trap '' HUP TERM; sleep 300 & echo $!; read go; exit 6";
    const session = supervisor.open('a', sh(script, { graceMs: 300 }));
    const child = processInfo(Number((await log.output(/(\d+)\r/))[1]));
    session.write('\n');
    const { exitCode, cause } = await session.ended();
    assert.deepEqual([exitCode, cause, isAlive(child)], [6, 'exited', false]);
  });

  test("ending a session touches neither another session nor the host's own children", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const bystander = spawn('sh', ['-c', 'read line; exit 7']);
    const exited = new Promise((resolve) => bystander.on('exit', resolve));
    const other = supervisor.open('other', ECHO);
    await stop(t, stubborn());
    await supervisor.open('kills its group', sh('kill -KILL -$$')).ended();
    await answers(other, log);
    bystander.stdin.end('\n');
    assert.equal(await exited, 7);
  });

  localTest('a worker gets to save when its host is killed, however much it prints', async (t) => {
    const saved = join(tempDir(), 'saved');
    const spec = sh(`trap 'seq 100000 && touch "${saved}"; exit' TERM; ${WAIT}`, ENDLESS);
    const main = ({ Supervisor, spec }) => {
      new Supervisor().open('a', spec).once('pty-data', () => console.log('ready'));
    };
    const host = startHost(t, main, { input: { spec } });
    await host.output(/ready/);
    host.child.kill('SIGKILL');
    await until(() => existsSync(saved));
  });

  const asRoot = process.getuid() === 0 ? needs('setpriv') : { skip: 'needs root, to run a child as another user' };
  localTest("another user's process is listed in survivors, one second after SIGKILL", asRoot, async (t) => {
    const host = startHost(
      t,
      async ({ Supervisor }) => {
        const script = 'setpriv --reuid=65534 sh -c \'trap "" HUP; echo $$; exec sleep 60\' & wait';
        const session = new Supervisor().open('a', { command: 'sh', args: ['-c', script], graceMs: 100 });
        session.on('pty-data', ({ data }) => process.stdout.write(data));
        await new Promise((resolve) => process.stdin.on('end', resolve).resume());
        const asked = performance.now();
        await session.stop();
        return { ...(await session.ended()), tookMs: performance.now() - asked };
      },
      { via: ['setpriv', '--bounding-set=-kill', '--inh-caps=-kill'] },
    ); // Root, but for the right to signal others.
    const survivor = own(Number((await host.output(/(\d+)\r/))[1]));
    t.after(() => signalOwn(survivor));
    host.child.stdin.end();
    const { survivors, signal, tookMs } = await host.report();
    assert.deepEqual([survivors, signal], [[survivor.pid], 'SIGTERM']);
    assert.ok(tookMs >= 1099, `${tookMs} ms`);
  });
});
