import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Duplex, PassThrough } from 'node:stream';
import { describe } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { block, inTime, localTest, superviseAndRecord, until } from '../support/index.mjs';
import { numbers, slowLauncher } from './specs.mjs';

/** A terminal that a test plays by hand. `calls` holds what the session did to it. */
function fakePty({ obeysKill = true } = {}) {
  const calls = [];
  const stream = new Duplex({ read() {}, write: (data, _, done) => done(void calls.push(`write ${data}`)) });
  const pty = { calls, stream, resize: (cols, rows) => calls.push(`resize ${cols} ${rows}`) };
  pty.exited = new Promise((resolve, reject) => {
    pty.exit = (exit) => [stream.push(null), resolve(exit)];
    pty.exitAndStayOpen = resolve;
    pty.lose = reject;
  });
  pty.kill = () => [calls.push('kill'), obeysKill && pty.exit({ exitCode: null, signal: 'SIGTERM' })];
  return pty;
}

/** A real process behind pipes. */
function piped({ launch }) {
  const child = spawn(launch.command, launch.args);
  // Node destroys `stdin` at the exit, and `Duplex.from` would then destroy `stdout` too, with what is unread.
  const writable = new PassThrough();
  writable.pipe(child.stdin);
  return {
    pid: child.pid,
    stream: Duplex.from({ readable: child.stdout, writable }),
    exited: once(child, 'exit').then(([exitCode, signal]) => ({ exitCode, signal })),
    resize() {},
    kill: () => child.kill(),
  };
}

describe("a backend of the caller's own", { concurrency: 4 }, () => {
  localTest('gets the launch, input and sizes, and gives the events of any other session', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const [pty, asked] = [fakePty(), []];
    const backend = (start) => (asked.push(start), pty);
    const spec = { command: 'agent', args: ['first'], resume: { args: ['again'] }, env: { A: undefined }, backend };
    const session = supervisor.open('a', spec, { mode: 'resume' });
    session.write('early');
    assert.equal((await session.started()).pid, null);
    assert.deepEqual(asked[0].launch, { command: 'agent', args: ['again'], env: { A: undefined } });
    await until(() => pty.calls.length === 1);
    session.resize(100, 40);
    await until(() => pty.calls.length === 2);
    pty.stream.push('last words');
    pty.exit({ exitCode: 3 });
    const { exitCode, cause } = await session.ended();
    assert.deepEqual([exitCode, cause, log.text()], [3, 'exited', 'last words']);
    assert.deepEqual(pty.calls, ['write early', 'resize 100 40']);
  });

  localTest('loses nothing of a flood, though the exit is known before the output is read', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { command: 'seq', args: ['1000000'], backend: piped });
    const stream = session.stream();
    await sleep(200);
    stream.resume();
    assert.equal((await session.ended()).exitCode, 0);
    assert.ok(log.bytes().equals(numbers(1e6)));
  });

  localTest('loses nothing that arrives while JavaScript is blocked after the exit', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const pty = piped({ launch: { command: 'sh', args: ['-c', 'read line; echo late'] } });
    const { exited, exitAndStayOpen } = fakePty();
    const session = supervisor.open('a', { backend: () => ({ ...pty, exited }) });
    await session.started();
    await exitAndStayOpen({ exitCode: 0 });
    pty.stream.write('\n');
    block(1500); // Timers that are due by then run before the pipe is read.
    await session.ended();
    assert.equal(log.text(), 'late\n');
  });

  for (const objectMode of [false, true]) {
    localTest(`loses nothing that its stream holds when it breaks (objectMode: ${objectMode})`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const pty = { ...fakePty({ obeysKill: false }), stream: new PassThrough({ objectMode }) };
      const session = supervisor.open('a', { backend: () => pty, graceMs: 20 });
      await session.started();
      pty.stream.push('x'.repeat(1 << 20));
      assert.ok(pty.stream.isPaused());
      for (const word of ['last ', 'words']) pty.stream.push(word);
      pty.stream.destroy(new Error('the link broke'));
      assert.equal((await session.ended()).cause, 'disconnected');
      assert.equal(log.text().slice(1 << 20), 'last words');
    });
  }

  localTest('is paused while nobody reads', async (t) => {
    const { supervisor } = await superviseAndRecord(t);
    const pty = fakePty();
    let given = 0;
    pty.stream._read = () => {
      given += 1 << 16;
      pty.stream.push(Buffer.alloc(1 << 16));
    };
    const session = supervisor.open('a', { backend: () => pty });
    session.stream();
    await until(() => pty.stream.isPaused());
    await sleep(200);
    assert.ok(given <= 4 << 20, `${given} bytes wait`);
    await inTime(session.stop(), 'stop');
  });

  localTest('is replaced under the policy, and the old terminal is heard no more', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const ptys = [fakePty(), fakePty()];
    const backend = ({ cause }) => ptys[cause === 'open' ? 0 : 1];
    const session = supervisor.open('a', { backend, restart: { when: 'on-failure', delayMs: 1 } });
    await session.started();
    ptys[0].lose(new Error('the link broke'));
    await log.nth(2, 'pty-started');
    ptys[0].stream.emit('data', Buffer.from('stale'));
    ptys[1].stream.push('new');
    await log.output('new');
    assert.deepEqual([log.all('pty-exit')[0].cause, log.text()], ['disconnected', 'new']);
  });

  localTest('that exits and leaves its stream open still ends', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const pty = fakePty();
    pty.stream.push('bye');
    pty.exitAndStayOpen({ exitCode: 0 });
    assert.equal((await inTime(supervisor.open('a', { backend: () => pty }).ended(), 'the exit')).exitCode, 0);
    assert.equal(log.text(), 'bye');
  });

  localTest('that ignores kill is given up after graceMs, with its fate unknown', async (t) => {
    const { supervisor } = await superviseAndRecord(t);
    const pty = fakePty({ obeysKill: false });
    const session = supervisor.open('a', { backend: () => pty, graceMs: 50 });
    await session.started();
    await inTime(session.stop(), 'stop');
    const { exitCode, signal, cause } = await session.ended();
    assert.deepEqual([exitCode, signal, cause, pty.calls], [null, null, 'stopped', ['kill']]);
  });

  /** Output that never falls silent for long enough to pass for the end. */
  function trickle(t, pty) {
    const timer = setInterval(() => pty.stream.push('.'), 5);
    t.after(() => clearInterval(timer));
  }

  localTest('that trickles output and never exits runs on, and stop() still ends it', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const pty = fakePty({ obeysKill: false });
    trickle(t, pty);
    const session = supervisor.open('a', { backend: () => pty, graceMs: 20 });
    await log.output('.'.repeat(30));
    assert.equal(session.state, 'running');
    await inTime(session.stop(), 'stop');
    const { exitCode, cause } = await session.ended();
    assert.deepEqual([exitCode, cause, pty.calls, pty.stream.destroyed], [null, 'stopped', ['kill'], true]);
  });

  localTest('that exits and trickles output for ever still ends, with its code', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const pty = fakePty();
    trickle(t, pty);
    const session = supervisor.open('a', { backend: () => pty, graceMs: 20 });
    await log.output('.');
    pty.exitAndStayOpen({ exitCode: 3 });
    const { exitCode, cause } = await inTime(session.ended(), 'the exit');
    assert.deepEqual([exitCode, cause, pty.stream.destroyed], [3, 'exited', true]);
  });

  for (const call of ['stop', 'close']) {
    localTest(`that answers after ${call}() has its terminal killed`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const { asked, launch: backend } = slowLauncher();
      const session = supervisor.open('a', { backend });
      const { start, answer } = await until(() => asked[0]);
      session.write('stale');
      await inTime(session[call](), call);
      assert.equal(start.signal.aborted, true);
      const pty = fakePty();
      answer(pty);
      await until(() => pty.calls.length > 0);
      assert.deepEqual([pty.calls, log.all('pty-started')], [['kill'], []]);
    });
  }

  localTest('is gone before its id is reopened', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const [old, asked] = [fakePty({ obeysKill: false }), []];
    const session = supervisor.open('a', { backend: () => old, graceMs: 120_000 });
    await session.started();
    session.close();
    const started = supervisor.open('a', { backend: () => (asked.push(log.outline()), fakePty()) }).started();
    await until(() => old.calls.includes('kill'));
    old.exit({ exitCode: 0 });
    await inTime(started, 'the start');
    assert.deepEqual(asked, [['pty-started', 'pty-exit', 'session-closed']]);
  });

  const faulty = {
    throws: [() => assert.fail('no container'), /no container/],
    'answers with nothing': [() => undefined, /result/],
    'answers without a stream': [() => ({ ...fakePty(), stream: undefined }), /stream/],
  };
  for (const [fault, [backend, message]] of Object.entries(faulty)) {
    localTest(`that ${fault} is one pty-failed`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      await assert.rejects(supervisor.open('a', { backend, restart: 'always' }).ended(), { message });
      assert.deepEqual(log.outline(), ['pty-failed']);
    });
  }
});
