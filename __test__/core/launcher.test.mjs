import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe } from 'node:test';
import { localTest, sh, superviseAndRecord, tempDir, until } from '../support/index.mjs';
import { answers, ECHO, slowLauncher, teller } from './specs.mjs';

describe('launchers', { concurrency: 4 }, () => {
  localTest('a launcher is asked before every start, and told why', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const asked = [];
    const launch = ({ signal, ...start }) => {
      asked.push({ ...start, aborted: signal.aborted });
      return teller([start.cause]);
    };
    const session = supervisor.open('a', { launch, cols: 90, restart: { when: 'always', delayMs: 1 } });
    await log.output('[open]');
    session.resize(100, 40);
    session.write('3\n');
    await log.output('[replace]');
    session.restart();
    await log.output('[restart]');
    const [crash, restart] = log.all('pty-exit');
    assert.deepEqual(asked, [
      { id: 'a', mode: 'fresh', cause: 'open', cols: 90, rows: 24, previousExit: null, aborted: false },
      { id: 'a', mode: 'resume', cause: 'replace', cols: 100, rows: 40, previousExit: crash, aborted: false },
      { id: 'a', mode: 'fresh', cause: 'restart', cols: 100, rows: 40, previousExit: restart, aborted: false },
    ]);
  });

  localTest("a launcher's answer is laid over resume, which is laid over the spec", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const cwd = tempDir();
    const spec = sh('echo "$A $B $C ${D-unset} $(pwd)"', {
      env: { A: 'spec', B: 'spec', C: 'spec', D: 'spec' },
      resume: { env: { B: 'resume', C: 'resume' } },
      launch: async () => ({ cwd, env: { C: 'launch', D: undefined } }),
    });
    await supervisor.open('a', spec, { mode: 'resume' }).ended();
    assert.equal(log.text(), `spec resume launch unset ${cwd}\r\n`);
  });

  localTest('input and a size given while the launcher thinks reach its process', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const { asked, launch } = slowLauncher();
    const session = supervisor.open('a', { launch });
    const { answer } = await until(() => asked[0]);
    session.resize(100, 40);
    assert.equal(session.write('5\n'), true);
    answer(teller([]));
    assert.equal((await session.ended()).exitCode, 5);
    assert.match(log.text(), /40 100 ready/);
  });

  for (const call of ['stop', 'close']) {
    localTest(`${call}() aborts a launcher that hangs, and its late answer starts nothing`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const { asked, launch } = slowLauncher();
      const session = supervisor.open('a', { launch });
      const started = session.started();
      const { start, answer } = await until(() => asked[0]);
      await answers(supervisor.open('other', ECHO), log);
      await session[call]();
      assert.equal(start.signal.aborted, true);
      await assert.rejects(started, { code: 'ABORT_ERR' });

      const trace = join(tempDir(), 'trace');
      answer({ command: 'touch', args: [trace] });
      await supervisor.open('later', { command: 'sleep', args: ['0.1'] }).ended();
      assert.equal(existsSync(trace), false);
      assert.deepEqual([log.all('pty-started', { id: 'a' }).length, log.all('pty-failed').length], [0, 1]);
    });
  }

  for (const late of ['answer', 'fail']) {
    localTest(`a launcher that is too late to ${late} does nothing to the next start`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const { asked, launch } = slowLauncher();
      const session = supervisor.open('a', { launch });
      await until(() => asked[0]);
      session.stop();
      const restarted = session.restart();
      await until(() => asked[1]);
      asked[0][late](late === 'fail' ? new Error('stale') : teller(['stale']));
      await answers(supervisor.open('other', ECHO), log);
      asked[1].answer(teller(['wanted']));
      await restarted;
      assert.equal((await log.output(/\[(\w+)\]/, { id: 'a' }))[1], 'wanted');
    });
  }

  const faulty = {
    throws: [
      () => {
        throw new Error('no token');
      },
      /no token/,
    ],
    rejects: [() => Promise.reject(new Error('no token')), /no token/],
    'throws what is no Error': [() => Promise.reject('no token'), /no token/],
    'answers with a wrong field': [() => ({ args: 'one' }), /args/],
    'answers with a NUL': [() => ({ command: 'ca\0t' }), /command/],
    'forgets an await': [() => ({ env: Promise.resolve({}) }), /env/],
  };
  for (const [fault, [launch, message]] of Object.entries(faulty)) {
    localTest(`a launcher that ${fault} is one pty-failed, and is not retried`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const session = supervisor.open('a', { ...ECHO, launch, restart: { when: 'always', delayMs: 1 } });
      await assert.rejects(session.started(), { message });
      await answers(supervisor.open('other', ECHO), log);
      assert.equal(session.state, 'ended');
      const events = log.events.filter(({ id }) => id === 'a');
      assert.deepEqual(
        events.map(({ type }) => type),
        ['pty-failed'],
      );
      assert.match(events[0].error.message, message);
      assert.match(events[0].error.code, /^[A-Z_]+$/);
    });
  }

  localTest("a launcher's error keeps its errno's name", async (t) => {
    const { supervisor } = await superviseAndRecord(t);
    const launch = () => readFile(join(tempDir(), 'token'));
    await assert.rejects(supervisor.open('a', { launch }).started(), { code: 'ENOENT', message: /token/ });
  });

  localTest('a launcher may stop its own session', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { launch: () => (supervisor.get('a').stop(), ECHO) });
    await assert.rejects(session.started(), { code: 'ABORT_ERR' });
    await session.stop();
    assert.deepEqual([log.outline(), session.state], [['pty-failed'], 'ended']);
  });
});
