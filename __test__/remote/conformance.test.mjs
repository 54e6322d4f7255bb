// What every backend promises, run against each of them.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Supervisor } from 'ptyvisor';
import { ssh2Backend } from '../../examples/ssh2.mjs';
import { gone, isAlive, sh, tempDir } from '../support/index.mjs';
import { answers, outcome, PARROT, remoteSuite, setUp, shownProcess, shows } from './support/places.mjs';

const PLACES = {
  local: (t) => setUp(t, 'local'),
  ssh: (t) => setUp(t, 'ssh'),
  tmux: (t) => setUp(t, 'tmux'),
  'ssh+tmux': (t) => setUp(t, 'ssh+tmux'),
  'ssh+tmux in a daemon': async (t) =>
    setUp(t, 'ssh+tmux', { supervisor: await Supervisor.connect({ socket: join(tempDir(), 'daemon.sock') }) }),
  async custom(t) {
    const rig = await setUp(t, 'ssh');
    return { ...rig, open: (spec) => rig.open({ ...spec, ssh: undefined, backend: ssh2Backend(rig.sshd.ssh2) }) };
  },
};

const lines = (count) => Array.from({ length: count }, (_, index) => `${index + 1}`);

for (const [place, prepare] of Object.entries(PLACES)) {
  const inTmux = place.includes('tmux');

  describe(`a session on ${place}`, remoteSuite(), () => {
    test('starts, prints and exits with its own code, in that order', async (t) => {
      const { open, log } = await prepare(t);
      const session = open(sh('echo hello; exit 255'));
      assert.deepEqual(outcome(await session.ended()), [255, 'exited', 'none']);
      assert.equal((await session.text()).trim(), 'hello');
      await session.close();
      // tmux gives the terminal an empty title.
      const outline = log.outline().filter((type) => !inTmux || type !== 'pty-title');
      assert.deepEqual(outline, ['pty-started', 'pty-exit', 'session-closed']);
    });

    if (inTmux) {
      test('ends with the last screen of a flood', async (t) => {
        const { open } = await prepare(t);
        const session = open(sh('read go; seq 50000'));
        session.write('\n');
        await session.ended();
        assert.deepEqual((await session.text()).trim().split('\n').slice(-20), lines(50000).slice(-20));
      });
    } else {
      test('loses no byte of a flood, and adds none', async (t) => {
        const { open, log } = await prepare(t);
        await open(sh(String.raw`seq 300000; printf '\377\033]7770;\033'`)).ended();
        assert.ok(log.bytes().equals(Buffer.from(`${lines(300000).join('\r\n')}\r\n\xff\x1b]7770;\x1b`, 'latin1')));
      });
    }

    test('gets its input whole and in order, from before the start', async (t) => {
      const { open } = await prepare(t);
      const file = join(tempDir(), 'input');
      const session = open({ command: 'sh', args: ['-c', 'head -n 1000 >"$0"', file] });
      // ssh's escape and tmux's prefix are only text.
      const messages = lines(1000).map((number) => `~. ${number} \x02d é端\n`);
      for (const message of messages) assert.ok(session.write(message));
      assert.equal((await session.ended()).exitCode, 0);
      assert.equal(readFileSync(file, 'utf8'), messages.join(''));
    });

    test('has the size asked for, and follows a resize', async (t) => {
      const { open } = await prepare(t);
      const session = open(
        sh('trap "stty size" WINCH; stty size; while :; do sleep 0.05; done', { cols: 91, rows: 17 }),
      );
      await shows(session, '17 91');
      session.resize(120, 40);
      await shows(session, '40 120');
    });

    test('gets a signal, and may survive it', async (t) => {
      const { open } = await prepare(t);
      const session = open(sh('trap "echo caught" INT; echo "pid $$."; while :; do sleep 0.05; done'));
      const program = await shownProcess(session);
      assert.ok(session.signal('SIGINT'));
      await shows(session, 'caught');
      assert.ok(isAlive(program));
    });

    test('reports a death by signal', async (t) => {
      const { open } = await prepare(t);
      const { exitCode, signal } = await open(sh('kill -KILL $$')).ended();
      assert.deepEqual([exitCode, signal], [null, 'SIGKILL']);
    });

    test('is ended by stop, and not replaced', async (t) => {
      const { open, log } = await prepare(t);
      const session = open({ ...PARROT, restart: 'always' });
      const program = await shownProcess(session);
      await session.stop();
      // A caller's own backend decides when its program is gone.
      if (place === 'custom') await gone(program);
      assert.ok(!isAlive(program));
      assert.deepEqual(outcome(log.all('pty-exit')[0]).slice(1), ['stopped', 'none']);
    });

    test('gets a new process from restart', async (t) => {
      const { open, log } = await prepare(t);
      const session = open(PARROT);
      const first = await shownProcess(session);
      await session.restart();
      const second = await shownProcess(session);
      assert.notEqual(second.pid, first.pid);
      await answers(session, second);
      await gone(first);
      assert.deepEqual(outcome(log.all('pty-exit')[0]).slice(1), ['restarted', 'start']);
    });

    test(inTmux ? 'is not replaced after its own exit' : 'is replaced after a crash, to resume', async (t) => {
      const { open, log } = await prepare(t);
      const file = join(tempDir(), 'starts');
      writeFileSync(file, '');
      const args = (word) => ['-c', `echo ${word} >>"$0"; exit 3`, file];
      const restart = { when: 'on-failure', delayMs: 1, stableMs: 600_000 };
      await open({ command: 'sh', args: args('fresh'), resume: { args: args('resumed') }, restart }).ended();
      assert.equal(readFileSync(file, 'utf8'), inTmux ? 'fresh\n' : 'fresh\nresumed\n');
      assert.deepEqual(
        log.all('pty-exit').map(outcome),
        (inTmux ? ['none'] : ['start', 'gave-up']).map((next) => [3, 'exited', next]),
      );
    });
  });
}
