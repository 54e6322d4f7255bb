import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { block, EVENT_TYPES, record, sh, supervise, superviseAndRecord } from '../support/index.mjs';
import { answers, ECHO, IDLE, teller } from './specs.mjs';

describe('events', { concurrency: 4 }, () => {
  test('each epoch is a start, its data and one exit, whatever ends it; session-closed is last', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', teller([], { restart: { when: 'on-failure', delayMs: 1, attempts: 5 } }));
    const endings = [
      () => session.write('1\n'),
      () => session.signal('SIGKILL'),
      () => session.restart(),
      () => session.stop().then(() => session.restart()),
      () => session.close(),
    ];
    for (const [index, end] of endings.entries()) {
      const { epoch } = await log.nth(index + 1, 'pty-started');
      await log.output('ready', { epoch });
      await end();
    }
    assert.deepEqual(log.outline(), [...endings.flatMap(() => ['pty-started', 'pty-exit']), 'session-closed']);
    assert.deepEqual(
      log.all('pty-exit').map(({ cause, next }) => `${cause} ${next}`),
      ['exited start', 'exited start', 'restarted start', 'stopped none', 'stopped none'],
    );
  });

  test('no event fires inside the call that caused it', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const quietly = (call) => {
      block(20); // Lets events pile up, which a call might be tempted to deliver.
      const before = log.events.length;
      const result = call();
      assert.equal(log.events.length, before, String(call));
      return result;
    };
    quietly(() => supervisor.open('missing', { command: 'no-such-program' }));
    const session = quietly(() => supervisor.open('a', ECHO));
    await quietly(() => session.started());
    quietly(() => session.write('x'));
    quietly(() => session.resize(100, 40));
    await quietly(() => session.restart());
    await quietly(() => session.stop());
    await quietly(() => session.close());
    await quietly(() => supervisor.close());
  });

  const starts = {
    'open()': (session) => session,
    'await started()': (session) => session.started(),
    'await restart()': (session) => session.ended().then(() => slowly(session.restart())),
    'await restart() of a live process': (session) => session.started().then(() => slowly(session.restart())),
  };
  // By the time this thread looks again, the process has started, written and exited.
  const slowly = (start) => (block(100), start);
  for (const [call, start] of Object.entries(starts)) {
    test(`a listener added right after ${call} misses nothing`, async (t) => {
      const supervisor = await supervise(t);
      const session = supervisor.open('a', sh('echo hello'));
      const starting = slowly(start(session));
      const started = starting === session ? undefined : await starting;
      const log = record(session);
      const { epoch } = await log.event('pty-exit', started && { epoch: started.epoch });
      assert.equal(log.text({ epoch }), 'hello\r\n');
    });
  }

  test("a session's listeners and the supervisor's see one order", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const merged = [];
    const spec = { command: 'seq', args: ['5000'], restart: { when: 'always', delayMs: 1, stableMs: 120_000 } };
    const sessions = ['a', 'b', 'c'].map((id) => supervisor.open(id, spec));
    for (const session of sessions) for (const type of EVENT_TYPES) session.on(type, (event) => merged.push(event));
    await Promise.all(sessions.map((session) => session.ended().then(() => session.close())));
    assert.equal(log.all('pty-exit').length, 6);
    assert.deepEqual(merged, log.events);
  });

  test('inside a listener, epoch and pid agree with the event', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const restart = { when: 'always', delayMs: 1, attempts: 3, stableMs: 120_000 };
    const session = supervisor.open('a', sh('echo hello', { restart }));
    const seen = [];
    for (const type of ['pty-started', 'pty-data', 'pty-exit']) {
      session.on(type, (event) => seen.push({ event, epoch: session.epoch, pid: session.pid }));
    }
    block(200); // Several epochs come and go before the first event is heard.
    await session.ended();
    assert.equal(log.all('pty-exit').length, 4);
    for (const { event, epoch, pid } of seen) {
      assert.equal(epoch, event.epoch);
      if (event.type !== 'pty-exit') assert.equal(pid, log.all('pty-started', { epoch })[0].pid);
    }
  });

  test('events are plain objects that survive structuredClone', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', ECHO);
    await answers(session, log);
    session.resize(100, 40);
    await log.event('pty-resize');
    await assert.rejects(supervisor.open('b', { command: 'no-such-program' }).started());
    await supervisor.close();
    assert.equal(new Set(log.events.map(({ type }) => type)).size, 6);
    for (const event of log.events) {
      const clone = structuredClone(event);
      if (clone.data) clone.data = Buffer.from(clone.data);
      assert.deepEqual(clone, event);
    }
  });

  test('an app that edits an event changes nothing of the session', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', ECHO);
    const [sent, relayed] = [[], []];
    function spoil(event) {
      event.survivors?.push(7);
      if (event.error) event.error.code = 'spoilt';
      for (const name of Object.keys(event)) event[name] = 'spoilt';
    }
    for (const type of EVENT_TYPES) {
      session.on(type, (event) => [sent.push(structuredClone(event)), spoil(event)]);
      supervisor.on(type, () => relayed.push(type));
    }
    spoil(await session.started());
    assert.deepEqual(await session.started(), sent[0]);
    assert.deepEqual([session.epoch, session.pid, session.cols], [sent[0].epoch, sent[0].pid, 80]);
    session.write('still there');
    await session.waitFor('still there');
    await session.stop();
    spoil(await session.ended());
    assert.deepEqual(await session.ended(), sent.at(-1));
    await assert.rejects(supervisor.open('a', { command: 'no-such-program' }).started());
    await assert.rejects(session.ended(), { code: 'ENOENT' });
    await session.close();
    assert.deepEqual(
      relayed,
      sent.map(({ type }) => type),
    );
  });

  test('a signal may be given by either of its names', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', sh("trap 'echo abort' ABRT; echo ready; while :; do read line; done"));
    await log.output('ready');
    session.signal('SIGIOT');
    await log.output('abort');
    session.signal('SIGPOLL');
    assert.equal((await session.ended()).signal, 'SIGIO');
  });

  for (const signal of ['SIGKILL', 'SIGTERM', 'SIGHUP', 'SIGINT', 'SIGPIPE', 'SIGUSR1', 'SIGALRM']) {
    test(`death by ${signal} is exitCode null with the signal's name`, async (t) => {
      const supervisor = await supervise(t);
      const exit = await supervisor.open('a', sh(`kill -${signal.slice(3)} $$; sleep 300`)).ended();
      assert.deepEqual([exit.exitCode, exit.signal, exit.cause], [null, signal, 'exited']);
    });
  }

  test('every exit code is reported as it is, those that shells use for signals and failed starts too', async (t) => {
    const supervisor = await supervise(t);
    for (const code of [0, 1, 126, 127, 137, 255]) {
      const exit = await supervisor.open('a', sh(`exit ${code}`)).ended();
      assert.deepEqual([exit.exitCode, exit.signal], [code, null]);
    }
  });

  test('resize reaches the program, as SIGWINCH and a new size, and is an event', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', sh("trap 'stty size' WINCH; echo ready; while :; do read line; done"));
    await log.output('ready');
    session.resize(2000, 1);
    assert.deepEqual([session.cols, session.rows], [2000, 1]);
    const { epoch } = session;
    assert.deepEqual(await log.event('pty-resize'), { type: 'pty-resize', id: 'a', epoch, cols: 2000, rows: 1 });
    session.write('\n'); // A shell that was signalled just before it began to read runs its trap only after that read.
    await log.output('1 2000');
  });

  test('resizing a dead session is remembered for its next start, and touches no other', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const dead = supervisor.open('dead', teller([]));
    await dead.started();
    await dead.stop();
    const other = supervisor.open('other', sh('read line; stty size'));
    await other.started();
    dead.resize(132, 50);
    other.write('\n');
    await other.ended();
    assert.match(log.text({ id: 'other' }), /24 80/);
    assert.deepEqual(log.all('pty-resize'), []);
    const { cols, rows } = await dead.restart();
    assert.deepEqual([cols, rows], [132, 50]);
    await log.output('50 132 ready');
  });

  test('signal goes to the foreground process group, and is false when nothing runs', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const job = 'sh -c "echo ready; exec sleep 300"';
    const session = supervisor.open('a', sh(`set -m; ${job}; echo "job ended with $?"; exec sleep 300`));
    await log.output('ready');
    assert.equal(session.signal('SIGKILL'), true);
    await log.output('job ended with 137');
    await session.stop();
    assert.equal(session.signal('SIGKILL'), false);
  });

  test('a signal meant for a process that has died does not reach its replacement', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', {
      ...IDLE,
      resume: { command: 'cat', args: [] },
      raw: true,
      restart: { when: 'always', delayMs: 1 },
    });
    await session.started();
    session.signal('SIGKILL');
    block(300);
    session.signal('SIGKILL');
    await log.event('pty-started', { cause: 'replace' });
    await answers(session, log);
  });
});
