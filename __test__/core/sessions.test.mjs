import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { inspect } from 'node:util';
import {
  isAlive,
  localTest,
  processInfo,
  record,
  sh,
  supervise,
  superviseAndRecord,
  tempFile,
} from '../support/index.mjs';
import { answers, ECHO, IDLE, stubborn, teller } from './specs.mjs';

describe('sessions and epochs', { concurrency: 4 }, () => {
  test('a new id starts fresh at 80 x 24, and its fields follow the process', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const metadata = { title: 'é', tags: [1, null, true] };
    const session = supervisor.open('a', teller([], { metadata }));
    const fields = () => [session.id, session.state, session.epoch, session.pid, session.cols, session.rows];
    assert.deepEqual(fields(), ['a', 'starting', 0, null, 80, 24]);
    assert.deepEqual(session.metadata, metadata);

    const started = await session.started();
    const { epoch, pid } = started;
    assert.deepEqual(started, {
      type: 'pty-started',
      id: 'a',
      epoch,
      pid,
      mode: 'fresh',
      cause: 'open',
      cols: 80,
      rows: 24,
    });
    assert.deepEqual(fields(), ['a', 'running', epoch, pid, 80, 24]);
    assert.equal(processInfo(pid).name, 'sh');
    assert.deepEqual(await session.started(), started);
    await log.output('24 80 ready');

    session.write('7\n');
    const exit = await session.ended();
    assert.deepEqual(exit, {
      type: 'pty-exit',
      id: 'a',
      epoch,
      exitCode: 7,
      signal: null,
      cause: 'exited',
      next: 'none',
      survivors: [],
    });
    assert.deepEqual([session.state, session.epoch], ['ended', epoch]);
    assert.deepEqual(await session.ended(), exit);
  });

  test('get and list hold a session until it is closed', async (t) => {
    const supervisor = await supervise(t);
    const [live, ended] = [supervisor.open('live', IDLE), supervisor.open('ended', { command: 'true' })];
    await ended.ended();
    assert.equal(supervisor.get('ended'), ended);
    assert.equal(supervisor.get('other'), undefined);
    assert.deepEqual(
      supervisor.list().map(({ id }) => id),
      ['live', 'ended'],
    );
    live.close();
    assert.equal(supervisor.get('live'), undefined);
    assert.deepEqual(
      supervisor.list().map(({ id }) => id),
      ['ended'],
    );
  });

  test('any text is an id of its own', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const ids = ['__proto__', 'constructor', 'a b', 'a/../b', '\u00e9', 'e\u0301', '🙂', 'x'.repeat(1024)];
    await Promise.all(ids.map((id) => answers(supervisor.open(id, ECHO), log)));
    assert.deepEqual(
      supervisor.list().map(({ id }) => id),
      ids,
    );
  });

  test('epochs rise across sessions and are not reused when an id is reopened', async (t) => {
    const supervisor = await supervise(t);
    const epochs = [];
    for (const id of ['a', 'b', 'a']) {
      const session = supervisor.open(id, IDLE);
      epochs.push((await session.started()).epoch, (await session.restart()).epoch);
      await session.close();
    }
    assert.ok(
      epochs.every((epoch, index) => epoch > (epochs[index - 1] ?? 0)),
      String(epochs),
    );
  });

  test('1,000 messages sent as open().write() reach one worker; only restart() gives a new one', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const counter = sh('n=0; while read -r line; do n=$((n + 1)); echo "$n:$line"; done', { raw: true });
    let expected = '';
    for (let n = 1; n <= 1000; n += 1) {
      assert.equal(supervisor.open('worker', counter).write(`message ${n}\n`), true);
      expected += `${n}:message ${n}\n`;
      if (n % 300 === 0) await log.output(expected);
    }
    await log.output(expected);
    assert.equal(log.text(), expected);
    assert.deepEqual(log.outline(), ['pty-started']);

    const { epoch } = await supervisor.get('worker').restart();
    supervisor.open('worker', counter).write('again\n');
    assert.equal((await log.output(/.*\n/, { epoch }))[0], '1:again\n');
  });

  test('requests that race to open one id get one worker, and the later specs are ignored', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const other = { command: 'false', cols: 100, metadata: 'other' };
    const session = supervisor.open('a', { ...ECHO, metadata: 'first' });
    assert.equal(supervisor.open('a', other), session);
    await session.started();
    assert.equal(supervisor.open('a', other, { mode: 'resume' }), session);
    await answers(session, log);
    assert.deepEqual([log.outline(), session.cols, session.metadata], [['pty-started'], 80, 'first']);
    await session.restart();
    await answers(session, log);
  });

  test('open on a waiting session starts nothing', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { command: 'true', restart: { when: 'always', delayMs: 30_000 } });
    await log.event('pty-exit');
    assert.equal(supervisor.open('a', ECHO), session);
    assert.equal(session.state, 'waiting');
    await answers(supervisor.open('later', ECHO), log);
    assert.equal(log.all('pty-started', { id: 'a' }).length, 1);
  });

  for (const state of ['ended', 'stopping']) {
    test(`open on a session that is ${state} takes the new spec and resumes`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const session = supervisor.open('a', stubborn());
      await log.output('ready');
      const stopped = session.stop();
      if (state === 'ended') await stopped;
      assert.equal(session.state, state);
      const spec = teller(['first'], { resume: teller(['resumed']), metadata: 'new', cols: 90, rows: 30 });
      assert.equal(supervisor.open('a', spec), session);
      assert.deepEqual([session.state, session.metadata], ['starting', 'new']);
      const { mode, cause } = await session.started();
      assert.deepEqual([mode, cause], ['resume', 'open']);
      await log.output('[resumed] 30 90 ready');
      await stopped;
    });
  }

  test('open starts fresh on an ended session in which nothing ever ran', async (t) => {
    const supervisor = await supervise(t);
    await assert.rejects(supervisor.open('a', { command: 'no-such-program' }).started(), { code: 'ENOENT' });
    assert.equal((await supervisor.open('a', IDLE).started()).mode, 'fresh');
  });

  test("the call's mode overrides the default of open and of restart", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const spec = teller(['fresh'], { resume: teller(['resume']) });
    const expect = async (start, mode) => {
      const started = await start;
      assert.equal(started.mode, mode);
      await log.output(`[${mode}]`, { epoch: started.epoch });
    };
    const session = supervisor.open('a', spec, { mode: 'resume' });
    await expect(session.started(), 'resume');
    await expect(session.restart(), 'fresh');
    await expect(session.restart({ mode: 'resume' }), 'resume');
    await session.stop();
    await expect(supervisor.open('a', spec, { mode: 'fresh' }).started(), 'fresh');
  });

  const replacers = {
    'restart()': (session) => session.restart(),
    'stop() and open()': (session, reopen) => (session.stop(), reopen().started()),
    'close() and open()': (session, reopen) => (session.close(), reopen().started()),
  };
  for (const [calls, replace] of Object.entries(replacers)) {
    test(`after ${calls} the old process and its descendants are gone before the new one starts`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      // The lock is free only once every process that inherited it is gone.
      const spec = sh(
        `exec 9>>"$0"; trap '' HUP TERM; flock -n 9 && echo alone || echo overlap
        setsid sleep 300 & echo ready; wait`,
        { graceMs: 200 },
      );
      spec.args.push(tempFile('lock', ''));
      const session = supervisor.open('a', spec);
      await log.output('ready');
      const { epoch } = await replace(session, () => supervisor.open('a', spec));
      await log.output('ready', { epoch });
      assert.equal(log.text({ epoch }), 'alone\r\nready\r\n');
    });
  }

  test('open right after close makes a new session, and each has only its own events', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const old = supervisor.open('a', stubborn());
    const oldLog = record(old);
    await log.output('ready');
    old.close();
    const session = supervisor.open('a', ECHO);
    const newLog = record(session);
    assert.notEqual(session, old);
    await answers(session, newLog);
    assert.deepEqual(log.outline(), ['pty-started', 'pty-exit', 'session-closed', 'pty-started']);
    assert.deepEqual(oldLog.outline(), ['pty-started', 'pty-exit', 'session-closed']);
    assert.deepEqual(newLog.outline(), ['pty-started']);
    assert.equal((await session.started()).mode, 'fresh');
    assert.equal(supervisor.get('a'), session);
  });

  test('a closed session has no hold on the one that reopened its id', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const old = supervisor.open('a', ECHO);
    await old.close();
    const session = supervisor.open('a', ECHO);
    await session.started();
    assert.deepEqual([old.write('stale\n'), old.signal('SIGKILL')], [false, false]);
    old.resize(10, 10);
    await Promise.all([old.stop(), old.close()]);
    await answers(session, log);
    assert.doesNotMatch(log.text(), /stale/);
    assert.deepEqual([supervisor.get('a') === session, session.state, session.cols], [true, 'running', 80]);
  });

  test('25 concurrent restarts share one start, and close leaves no process', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', ECHO);
    const first = processInfo((await session.started()).pid);
    const starts = await Promise.all(Array.from({ length: 25 }, () => session.restart()));
    assert.equal(new Set(starts.map(({ epoch }) => epoch)).size, 1);
    const second = processInfo(session.pid);
    await answers(session, log);
    assert.deepEqual([isAlive(first), isAlive(second)], [false, true]);
    await session.close();
    assert.equal(isAlive(second), false);
    assert.deepEqual(
      log.all('pty-started').map(({ cause }) => cause),
      ['open', 'restart'],
    );
    assert.deepEqual(
      log.all('pty-exit').map(({ cause, next }) => [cause, next]),
      [
        ['restarted', 'start'],
        ['stopped', 'none'],
      ],
    );
  });

  test('console.log shows the fields of a session', async (t) => {
    const session = (await supervise(t)).open('a', { ...IDLE, metadata: { task: 7 } });
    const { epoch, pid } = await session.started();
    const fields = { id: 'a', state: 'running', epoch, pid, cols: 80, rows: 24, title: '', metadata: { task: 7 } };
    assert.equal(inspect(session), inspect(fields));
  });

  localTest('supervisors in one process share the count of epochs, and nothing else', async (t) => {
    const [one, two] = [await superviseAndRecord(t), await superviseAndRecord(t)];
    const first = await one.supervisor.open('a', ECHO).started();
    const second = await two.supervisor.open('a', ECHO).started();
    assert.ok(second.epoch > first.epoch);
    await one.supervisor.close();
    await answers(two.supervisor.get('a'), two.log);
    assert.deepEqual(two.log.outline(), ['pty-started']);
  });
});
