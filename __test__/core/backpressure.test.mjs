import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  block,
  bytesWritten,
  inTime,
  isAlive,
  localTest,
  PATIENCE_MS,
  processInfo,
  record,
  seeded,
  sh,
  supervise,
  superviseAndRecord,
  tempDir,
  until,
} from '../support/index.mjs';
import { answers, ECHO, FLOOD, IDLE, numbers } from './specs.mjs';

/** What may wait for JavaScript, and what the kernel and a stream's own buffer hold besides. */
const MOST_WAITING = (4 << 20) + (256 << 10);

/** Resolves with how much a flooding process has written, once it has stopped getting anywhere. */
function blocked(pid) {
  return until(async () => {
    const before = bytesWritten(pid);
    await sleep(200);
    return bytesWritten(pid) === before && before;
  }, 'the process to block');
}

function blockUntil(probe) {
  for (let waited = 0; !probe(); waited += 10) {
    assert.ok(waited < PATIENCE_MS, `gave up waiting for ${probe}`);
    block(10);
  }
}

describe('backpressure', () => {
  test('while JavaScript blocks for ten seconds, floods wait at 4 MiB each, and nothing is dropped', async (t) => {
    const supervisor = await supervise(t);
    const count = 1_500_000;
    const floods = ['a', 'b', 'c'].map((id) => {
      const session = supervisor.open(id, { command: 'sh', args: ['-c', `read go; exec seq ${count}`], raw: true });
      const hash = createHash('sha1');
      session.on('pty-data', ({ data }) => hash.update(data));
      return { session, hash };
    });
    for (const { session } of floods) await session.started();
    for (const { session } of floods) session.write('\n');
    await null; // Lets calls that were gathered for this turn go out.
    block(10_000);
    for (const { session } of floods) {
      const written = bytesWritten(session.pid);
      assert.ok(written > 0 && written <= MOST_WAITING, `${written} bytes wait`);
    }
    const expected = createHash('sha1').update(numbers(count)).digest('hex');
    for (const { session, hash } of floods) {
      await session.ended();
      assert.equal(hash.digest('hex'), expected);
    }
  });

  test('a session that nobody listens to runs on without the JavaScript thread', async (t) => {
    const supervisor = await supervise(t);
    const { pid } = await supervisor.open('a', FLOOD).started();
    await sleep(10);
    const before = bytesWritten(pid);
    blockUntil(() => bytesWritten(pid) - before > 3 * MOST_WAITING);
  });

  test('teardown does not wait for the JavaScript thread', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', FLOOD);
    const log = record(session);
    await log.event('pty-data');
    const child = processInfo(session.pid);
    const stopped = session.stop();
    await null;
    blockUntil(() => !isAlive(child));
    await stopped;
  });

  test('a flooding session does not hold up another, and obeys Ctrl-C', async (t) => {
    const supervisor = await supervise(t);
    const flood = supervisor.open('flood', { ...FLOOD, raw: false });
    await once(
      flood.on('pty-data', () => {}),
      'pty-data',
    );
    const other = supervisor.open('other', ECHO);
    const log = record(other);
    for (let count = 0; count < 20; count += 1) await answers(other, log);
    flood.write('\x03');
    assert.equal((await inTime(flood.ended(), 'the exit')).signal, 'SIGINT');
  });
});

describe('streams', { concurrency: 4 }, () => {
  test('a stream carries input and output across epochs, and ends with the session', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', ECHO);
    const log = record(session);
    const stream = session.stream();
    const read = stream.toArray();
    stream.write('one\n');
    await log.output('one\n');
    await session.restart();
    stream.write('two\n');
    await log.output('two\n');
    await session.close();
    assert.equal(String(Buffer.concat(await inTime(read, 'the end of the stream'))), 'one\ntwo\n');
  });

  test('a stream ends when its session has ended, after all the output', async (t) => {
    const supervisor = await supervise(t);
    const stream = supervisor.open('a', { command: 'seq', args: ['1000000'], raw: true }).stream();
    assert.ok(Buffer.concat(await inTime(stream.toArray(), 'the end of the stream')).equals(numbers(1e6)));
  });

  test('8 MB go through a stream and back, unchanged', async (t) => {
    const supervisor = await supervise(t);
    const content = Buffer.alloc(8 << 20, seeded(2).bytes(100_003));
    const spec = { command: 'head', args: ['-c', `${content.length}`], raw: true };
    const stream = supervisor.open('a', spec).stream();
    const read = stream.toArray();
    for (let at = 0; at < content.length; at += 1 << 16) stream.write(content.subarray(at, at + (1 << 16)));
    assert.ok(Buffer.concat(await inTime(read, 'the end of the stream')).equals(content));
  });

  test('a stream that is not read blocks its process and no other; stop does not wait for it', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', FLOOD);
    const stream = session.stream();
    const written = await blocked((await session.started()).pid);
    assert.ok(written <= MOST_WAITING, `${written} bytes wait`);
    const other = supervisor.open('other', ECHO);
    await answers(other, record(other));
    await inTime(session.stop(), 'stop');
    assert.ok(Buffer.concat(await inTime(stream.toArray(), 'the end of the stream')).length >= written);
  });

  test('a stream that is not read stays small while a flood that will not end is closed', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', sh("trap '' HUP TERM; exec yes 0123456789", { raw: true, graceMs: 500 }));
    const stream = session.stream();
    await blocked((await session.started()).pid);
    await session.close();
    assert.ok(stream.readableLength <= MOST_WAITING, `${stream.readableLength} bytes wait`);
  });

  const replacers = {
    'the policy': () => {},
    'open() in the exit listener': (supervisor) => supervisor.open('a', IDLE),
    'restart() in the exit listener': (supervisor) => supervisor.get('a').restart({ mode: 'resume' }),
  };
  const THEN_ECHO = { raw: true, resume: { command: 'cat', args: [] } };
  const fill = (stream) => Array.from({ length: 20 }, () => stream.write(Buffer.alloc(1 << 18, 'stale')));
  for (const [name, replace] of Object.entries(replacers)) {
    test(`input that a stream holds for a process that dies never reaches one started by ${name}`, async (t) => {
      const supervisor = await supervise(t);
      const session = supervisor.open('a', { ...IDLE, ...THEN_ECHO, restart: { when: 'always', delayMs: 1 } });
      const log = record(session);
      const stream = session.stream().resume();
      await session.started();
      fill(stream);
      session.once('pty-exit', () => replace(supervisor));
      session.signal('SIGKILL');
      await log.nth(2, 'pty-started');
      stream.write('new\n');
      await log.output('new\n');
      assert.equal(log.text().slice(0, 100), 'new\n');
    });
  }

  test('input that a stream holds for a start that fails never reaches the next one', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', { command: 'no-such-program', ...THEN_ECHO });
    const log = record(session);
    const stream = session.stream().resume();
    fill(stream);
    session.once('pty-failed', () => [session.restart({ mode: 'resume' }), stream.write('new\n')]);
    await log.output('new\n');
    assert.equal(log.text().slice(0, 100), 'new\n');
  });

  test('input that a stream holds for a process on its way reaches it, however often it is asked for', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { command: 'cat', raw: true });
    const stream = session.stream().resume();
    fill(stream);
    supervisor.open('a', IDLE).restart({ mode: 'resume' });
    stream.write('end\n');
    await log.output('end\n');
    assert.equal(log.bytes().length, 20 * (1 << 18) + 4);
  });

  test('destroying a stream stops nothing, and lets a blocked process go on', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', FLOOD);
    const stream = session.stream();
    const { pid } = await session.started();
    const written = await blocked(pid);
    stream.destroy();
    await until(() => bytesWritten(pid) > written + MOST_WAITING);
    assert.equal(session.state, 'running');
  });

  test('a stream takes no more input while the process is not reading', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', { ...IDLE, raw: true });
    const stream = session.stream();
    await session.started();
    let taken = 0;
    for (let count = 0; count < 80; count += 1) stream.write(Buffer.alloc(1 << 20), () => (taken += 1));
    await sleep(300);
    assert.ok(taken <= 8, `${taken} MiB were taken`);
    assert.equal(stream.errored, null);
    stream.destroy();
  });
});

describe('what waits for a client that is behind', () => {
  test('of a flood of titles, only the latest', async (t) => {
    const supervisor = await supervise(t);
    const done = join(tempDir(), 'done');
    const titles = `seq 200000 | sed 's/.*/\x1b]0;&\x07/'; : >'${done}'; read line`;
    const session = supervisor.open('a', sh(`echo ready; read go; ${titles}`));
    const log = record(session, ['pty-title']);
    await session.waitFor('ready');
    session.write('\n');
    await new Promise(setImmediate);
    while (!existsSync(done)) block(20);
    await log.event('pty-title', { title: '200000' });
    assert.equal(session.title, '200000');
    assert.ok(log.events.length < 2000, `${log.events.length} titles waited`);
  });

  localTest('of a crash loop, no more than of one process', async (t) => {
    const supervisor = await supervise(t);
    const restart = { when: 'always', delayMs: 0, stableMs: 0 };
    const session = supervisor.open('a', sh('head -c 400000 /dev/zero', { screen: false, restart }));
    const stream = session.stream();
    const held = await until(async () => {
      const { epoch } = session;
      await sleep(200);
      return stream.readableLength > 1 << 20 && session.epoch === epoch && { epoch };
    }, 'the replacements to wait');
    assert.ok(stream.readableLength <= 4 << 20, `${stream.readableLength} bytes wait`);
    stream.resume();
    await until(() => session.epoch > held.epoch);
  });
});
