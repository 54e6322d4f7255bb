// The far end's scripts, under each of the shells that systems have as `sh`.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { MISSES_A_HANG_UP } from '../core/specs.mjs';
import {
  bytesWritten,
  gone,
  isAlive,
  own,
  processInfo,
  sh,
  signalOwn,
  tempDir,
  until,
  which,
} from '../support/index.mjs';
import { answers, outcome, PARROT, remoteSuite, setUp, shownProcess, shows, written } from './support/places.mjs';

const STUBBORN = `
  trap '' HUP TERM
  sleep 600 & echo "deaf $!."
  (nohup sleep 600 >/dev/null 2>&1 & echo "orphan $!.")
  sleep 600 & kill -STOP $!; echo "stopped $!."
  echo "pid $$."; read line`;

const shownProcesses = (session, ...labels) => Promise.all(labels.map((label) => shownProcess(session, label)));

for (const [place, shell] of [['ssh', 'dash'], ['ssh', 'bash'], ['ssh+tmux', 'bash'], ['tmux']]) {
  async function prepare(t) {
    const rig = await setUp(t, place);
    if (shell) {
      symlinkSync(which(shell), join(rig.sshd.home, 'sh'));
      writeFileSync(join(rig.sshd.home, '.bash_profile'), 'PATH=$HOME:$PATH');
    }
    return rig;
  }

  describe(
    `ending a program over ${place}${shell ? `, where sh is ${shell}` : ''}`,
    remoteSuite('dash', 'bash'),
    () => {
      test('stop ends every descendant, and nothing else', async (t) => {
        const { open } = await prepare(t);
        const child = spawn('sleep', ['600']);
        const bystander = own(child.pid);
        t.after(() => signalOwn(bystander));
        const script = `setsid sleep 600 & echo "apart $!."; ${STUBBORN}`;
        const [session, neighbour] = [open(sh(script, { graceMs: 200 })), open(PARROT, 'b')];
        const tree = await shownProcesses(session, 'pid', 'deaf', 'apart', 'orphan', 'stopped');
        const other = await shownProcess(neighbour);
        await session.stop();
        assert.deepEqual(tree.filter(isAlive), []);
        const { signal, survivors } = await session.ended();
        assert.deepEqual([signal, survivors, isAlive(bystander)], ['SIGKILL', [], true]);
        await answers(neighbour, other);
      });

      test('a worker that saves on SIGTERM gets to finish', async (t) => {
        const { open } = await prepare(t);
        const FILE = join(tempDir(), 'saved');
        const script = `trap 'sleep 0.3 && echo saved >"$FILE"; exit 5' TERM; echo ready; while :; do sleep 0.05; done`;
        const session = open(sh(script, { env: { FILE }, graceMs: 120_000 }));
        await shows(session, 'ready');
        await session.stop();
        assert.deepEqual(outcome(await session.ended()), [5, 'stopped', 'none']);
        assert.equal(await written(FILE), 'saved\n');
      });

      test('an interactive shell ends without waiting for the grace', async (t) => {
        const { open } = await prepare(t);
        const session = open({ command: 'bash', args: ['--norc'], env: { HISTFILE: '' }, graceMs: 600_000 });
        session.write('sleep 600 & echo "job $!."\n');
        const job = await shownProcess(session, 'job');
        await session.stop();
        assert.ok(!isAlive(job));
      });

      test('a shell that sleeps through its SIGHUP gets another', async (t) => {
        const { open } = await prepare(t);
        const session = open(sh(MISSES_A_HANG_UP, { graceMs: 600_000 }));
        await shows(session, 'ready');
        await session.stop();
        assert.equal((await session.ended()).exitCode, 5);
      });

      test('an exit ends what the program left behind', async (t) => {
        const { open } = await prepare(t);
        const session = open(sh(STUBBORN, { graceMs: 200 }));
        const tree = await shownProcesses(session, 'deaf', 'orphan', 'stopped');
        session.write('\n');
        assert.equal((await session.ended()).exitCode, 0);
        assert.deepEqual(tree.filter(isAlive), []);
      });

      test("descendants: 'keep' spares a child under nohup", async (t) => {
        const { open } = await prepare(t);
        const FILE = join(tempDir(), 'go');
        const child = `echo "child $$."; exec >/dev/null; n=0; until [ -e "$FILE" ] || [ $((n += 1)) = 1200 ]; do sleep 0.05; done`;
        const script = `(trap '' HUP; exec sh -c "$CHILD") & echo "pid $$."; wait`;
        const session = open(sh(script, { descendants: 'keep', env: { FILE, CHILD: child } }));
        const [program, spared] = await shownProcesses(session, 'pid', 'child');
        await session.stop();
        assert.deepEqual([isAlive(program), isAlive(spared)], [false, true]);
        writeFileSync(FILE, '');
        await gone(spared);
      });

      test('stop ends a flood that nobody reads', async (t) => {
        const { open } = await prepare(t);
        const session = open(sh('echo "pid $$."; read go; exec yes'));
        const program = await shownProcess(session);
        session.stream();
        session.write('\n');
        await until(() => bytesWritten(program.pid) > 500_000);
        await session.stop();
        assert.ok(!isAlive(program));
      });

      test('an exit code above 128 is no signal', async (t) => {
        const { open } = await prepare(t);
        assert.deepEqual(outcome(await open(sh('exit 137')).ended()), [137, 'exited', 'none']);
      });

      test('Ctrl-C is a death by SIGINT', async (t) => {
        const { open } = await prepare(t);
        const session = open(sh('echo "pid $$."; exec sleep 600'));
        const { pid } = await shownProcess(session);
        await until(() => processInfo(pid).name === 'sleep');
        session.write('\x03');
        assert.deepEqual(outcome(await session.ended()), ['SIGINT', 'exited', 'none']);
      });

      test('a signal right after the start is not lost', async (t) => {
        const { open } = await prepare(t);
        const session = open({ command: 'sleep', args: ['600'] });
        await session.started();
        session.signal('SIGUSR1');
        assert.equal((await session.ended()).signal, 'SIGUSR1');
      });

      test('signals arrive in order, under any of their names', async (t) => {
        const { open } = await prepare(t);
        const script = `
        for (const name of ['SIGUSR2', 'SIGABRT', 'SIGIO']) process.on(name, () => console.log(name));
        console.log('ready');
        setInterval(() => {}, 1000);`;
        const session = open({ command: process.execPath, args: ['-e', script] });
        await shows(session, 'ready');
        for (const name of ['SIGSTOP', 'SIGCONT', 'SIGUSR2', 'SIGIOT', 'SIGPOLL']) session.signal(name);
        await shows(session, 'SIGIO');
        assert.match(await session.text(), /SIGUSR2\nSIGABRT\nSIGIO/);
        session.signal('SIGKILL');
        assert.equal((await session.ended()).signal, 'SIGKILL');
      });
    },
  );
}
