import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import {
  inTime,
  isAlive,
  localTest,
  processInfo,
  record,
  supervise,
  superviseAndRecord,
  tempDir,
} from '../support/index.mjs';
import { answers, ECHO, IDLE, lingersUntil, stubborn } from './specs.mjs';

describe('calls, states and promises', { concurrency: 4 }, () => {
  test('calls set the state at once', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', IDLE);
    const stateAfter = async (call, state) => {
      const done = call();
      assert.equal(session.state, state);
      await done;
    };
    await stateAfter(() => session.started(), 'starting');
    await stateAfter(() => session.restart(), 'starting');
    await stateAfter(() => session.stop(), 'stopping');
    await stateAfter(() => session.stop(), 'ended');
    await stateAfter(() => supervisor.open('a', IDLE).started(), 'starting');
    await stateAfter(() => session.close(), 'closed');
  });

  test("an event never undoes a later call's state", async (t) => {
    const supervisor = await supervise(t);
    const stateAtExit = async (id, calls) => {
      const session = supervisor.open(id, IDLE);
      await session.started();
      const state = new Promise((resolve) => session.once('pty-exit', () => resolve(session.state)));
      calls(session);
      return state;
    };
    assert.equal(await stateAtExit('a', (session) => [session.stop(), session.restart()]), 'starting');
    assert.equal(await stateAtExit('b', (session) => [session.stop(), supervisor.open('b', IDLE)]), 'starting');
    assert.equal(await stateAtExit('c', (session) => [session.restart(), session.close()]), 'closed');
    assert.match(await stateAtExit('d', (session) => [session.restart(), session.stop()]), /^(stopping|ended)$/);
  });

  test('calls take effect in the order in which they were made', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', ECHO);
    await Promise.allSettled([session.stop(), session.restart(), session.stop(), session.restart()]);
    assert.equal(session.state, 'running');
    await answers(session, log);
    await Promise.allSettled([session.restart(), session.stop(), session.restart(), session.stop()]);
    assert.equal(session.state, 'ended');
    assert.equal(log.all('pty-exit').length, log.all('pty-started').length);
  });

  test('restarts made one by one while the old process lingers share one start', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const release = join(tempDir(), 'release');
    const session = supervisor.open('a', lingersUntil(release));
    await log.output('ready');
    const restarts = [];
    for (let count = 0; count < 5; count += 1) {
      restarts.push(session.restart());
      await answers(supervisor.open('clock', ECHO), log);
    }
    writeFileSync(release, '');
    assert.equal(new Set((await Promise.all(restarts)).map(({ epoch }) => epoch)).size, 1);
    await session.ended();
    assert.equal(log.all('pty-started', { id: 'a' }).length, 2);
  });

  for (const call of ['stop', 'close']) {
    test(`${call}() cancels a start in flight, which ends in pty-failed with ABORT_ERR`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const release = join(tempDir(), 'release');
      const session = supervisor.open('a', lingersUntil(release));
      await log.output('ready');
      const pending = [session.restart(), session.started()];
      const done = session[call]();
      await answers(supervisor.open('clock', ECHO), log);
      writeFileSync(release, '');
      await done;
      for (const start of pending) await assert.rejects(start, { code: 'ABORT_ERR' });
      assert.deepEqual(
        log.all('pty-failed').map(({ error }) => error.code),
        ['ABORT_ERR'],
      );
      assert.equal(log.all('pty-started', { id: 'a' }).length, 1);
    });

    test(`a start that ${call}() follows at once is answered by one event, and leaves nothing running`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      await supervisor.open('a', IDLE)[call]();
      const outline = log.outline().filter((type) => type !== 'session-closed');
      assert.match(outline.join(), /^(pty-failed|pty-started,pty-exit)$/);
    });
  }

  test('ended() waits through restarts, for the last exit', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', IDLE);
    const ended = session.ended();
    await session.started();
    const { epoch } = await session.restart();
    await session.close();
    assert.deepEqual(await ended, await log.event('pty-exit', { epoch }));
  });

  test('started() on a waiting session gives the replacement', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { command: 'true', restart: { when: 'always', delayMs: 50 } });
    const started = await new Promise((resolve) => session.once('pty-exit', () => resolve(session.started())));
    assert.deepEqual(started, await log.event('pty-started', { cause: 'replace' }));
  });

  test('on a closed session started and restart reject with ERR_CLOSED, and closing again is harmless', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', stubborn());
    await log.output('ready');
    const child = processInfo(session.pid);
    session.close();
    await assert.rejects(session.started(), { code: 'ERR_CLOSED' });
    await assert.rejects(session.restart(), { code: 'ERR_CLOSED' });
    await session.close();
    assert.equal(isAlive(child), false);
    await session.close();
    assert.deepEqual(log.outline(), ['pty-started', 'pty-exit', 'session-closed']);
  });

  for (const state of ['ended', 'closed']) {
    test(`write, resize, signal, stop and close do not throw on a session that is ${state}`, async (t) => {
      const supervisor = await supervise(t);
      const session = supervisor.open('a', { command: 'true' });
      await (state === 'ended' ? session.ended() : session.close());
      assert.deepEqual([session.write('x'), session.signal('SIGINT')], [false, false]);
      session.resize(100, 40);
      await inTime(session.stop(), 'stop');
      assert.equal(session.state, state);
      await inTime(session.close(), 'close');
    });
  }

  test("the supervisor's close ends every session, those already closing too, and then open throws", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const sessions = ['a', 'b', 'c'].map((id) => supervisor.open(id, stubborn({ graceMs: id === 'c' ? 600 : 100 })));
    for (const { id } of sessions) await log.output('ready', { id });
    const children = sessions.map(({ pid }) => processInfo(pid));
    sessions[2].close();
    const closed = supervisor.close();
    assert.throws(() => supervisor.open('d', IDLE), { code: 'ERR_CLOSED' });
    assert.deepEqual([supervisor.list(), sessions.map(({ state }) => state)], [[], ['closed', 'closed', 'closed']]);
    await supervisor.close();
    assert.deepEqual(children.filter(isAlive), []);
    assert.equal(log.all('session-closed').length, 3);
    await closed;
  });

  test('a detached supervisor refuses to open', async (t) => {
    const supervisor = await supervise(t);
    await supervisor.detach();
    assert.throws(() => supervisor.open('a', IDLE), { code: 'ERR_CLOSED' });
  });

  const detaches = {
    "a session's detach()": (session) => session.detach(),
    "the supervisor's detach()": (session, supervisor) => supervisor.detach(),
    'disposing of the supervisor': (session, supervisor) => supervisor[Symbol.asyncDispose](),
  };
  for (const [call, detach] of Object.entries(detaches)) {
    localTest(`${call} ends a process that could not outlive its host`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const session = supervisor.open('a', stubborn({ restart: 'always' }));
      await log.output('ready');
      const child = processInfo(session.pid);
      await detach(session, supervisor);
      assert.deepEqual([isAlive(child), session.state, supervisor.list()], [false, 'closed', []]);
      assert.deepEqual(log.outline(), ['pty-started', 'pty-exit', 'session-closed']);
    });
  }

  const reentries = {
    'pty-started': (session) => session.restart(),
    'pty-data': (session) => session.restart(),
    'pty-resize': (session) => session.restart(),
    'pty-exit': (session, supervisor) => supervisor.open('a', ECHO).started(),
    'session-closed': (session, supervisor) => supervisor.open('a', ECHO).started(),
  };
  for (const [type, callBack] of Object.entries(reentries)) {
    test(`a ${type} listener may call back into its session`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const session = supervisor.open('a', ECHO);
      const again = new Promise((resolve) => session.once(type, () => resolve(callBack(session, supervisor))));
      const first = await session.started();
      if (type === 'pty-data') session.write('x');
      if (type === 'pty-resize') session.resize(100, 40);
      if (type === 'pty-exit') session.signal('SIGKILL');
      if (type === 'session-closed') session.close();
      assert.ok((await again).epoch > first.epoch);
      await answers(supervisor.get('a'), log);
      assert.equal(log.all('pty-started').length, 2);
    });
  }

  test('a listener may close the supervisor', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', ECHO);
    const log = record(session);
    session.write('x');
    await new Promise((resolve) => session.once('pty-data', () => resolve(supervisor.close())));
    assert.deepEqual(
      log.events.map(({ type }) => type),
      ['pty-started', 'pty-data', 'pty-exit', 'session-closed'],
    );
  });
});
