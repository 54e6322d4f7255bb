import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { block, seeded, sh, superviseAndRecord, tempDir, until } from '../support/index.mjs';
import { answers, ECHO, IDLE } from './specs.mjs';

/** Never reads; its replacement echoes. */
const DEAF_THEN_ECHO = { ...IDLE, raw: true, resume: { command: 'cat', args: [] } };
const AT_ONCE = { when: 'always', delayMs: 1 };

async function assertGotOnlyNewInput(session, log) {
  await answers(session, log);
  assert.match(log.text({ epoch: session.epoch }).slice(0, 100), /^ping \d+\n$/);
}

describe('input', { concurrency: 4 }, () => {
  test('writes arrive whole and in order, as strings and as any view of bytes', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const random = seeded(3);
    const pool = random.bytes(300_000);
    const writes = Array.from({ length: 300 }, () =>
      random.pick([
        () => '',
        () => 'é€🙂\r\n\0\x03\x04\x11\x13\x7f'.repeat(random.int(1, 50)),
        () => new Uint8Array(pool.buffer, pool.byteOffset + random.int(0, 1000), random.int(0, 10)),
        () => pool.subarray(random.int(250_000, 300_000)),
      ])(),
    );
    const expected = Buffer.concat(writes.map((data) => Buffer.from(data)));
    const session = supervisor.open('a', { command: 'head', args: ['-c', `${expected.length}`], raw: true });
    for (const [index, data] of writes.entries()) {
      assert.equal(session.write(data), true);
      if (index === 100) await session.started();
    }
    await session.ended();
    assert.ok(log.bytes().equals(expected));
  });

  test('a buffer may be reused as soon as write returns', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const buffer = Buffer.from('first\n');
    supervisor.open('a', ECHO).write(buffer);
    buffer.write('other\n');
    assert.equal((await log.output(/.*\n/))[0], 'first\n');
  });

  test('input queued for a process that dies never reaches its replacement', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { ...DEAF_THEN_ECHO, restart: AT_ONCE });
    await session.started();
    session.write(Buffer.alloc(8 << 20, 'stale\n'));
    session.signal('SIGKILL');
    await log.nth(2, 'pty-started');
    await assertGotOnlyNewInput(session, log);
  });

  test('input from a thread that has not yet heard of the death does not reach the replacement', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { ...DEAF_THEN_ECHO, restart: AT_ONCE });
    await session.started();
    session.signal('SIGKILL');
    for (let count = 0; count < 30; count += 1) {
      session.write('stale\n');
      block(10);
    }
    await log.nth(2, 'pty-started');
    await assertGotOnlyNewInput(session, log);
  });

  test('input written before restart() is for the old process, and after it for the new one', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', DEAF_THEN_ECHO);
    await session.started();
    session.write(Buffer.alloc(1 << 20, 'stale\n'));
    session.restart({ mode: 'resume' });
    await assertGotOnlyNewInput(session, log);
  });

  test('input queued for a closed session reaches no session that opens later', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const old = supervisor.open('a', DEAF_THEN_ECHO);
    await old.started();
    old.write(Buffer.alloc(1 << 20, 'stale\n'));
    await old.close();
    for (const id of ['a', 'b']) await assertGotOnlyNewInput(supervisor.open(id, ECHO), log);
  });

  test('input for a start that failed or was cancelled is dropped', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { command: 'no-such-program' });
    session.write('stale\n');
    await assert.rejects(session.started());
    await assertGotOnlyNewInput(supervisor.open('a', ECHO), log);
    session.restart();
    session.write('stale\n');
    session.stop();
    await session.restart();
    await assertGotOnlyNewInput(session, log);
  });

  test('write is false while a session is stopping, and between a death and the replacement', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { ...DEAF_THEN_ECHO, restart: { when: 'always', delayMs: 30 } });
    await session.started();
    session.signal('SIGKILL');
    const accepted = [];
    await new Promise((resolve) =>
      session.once('pty-exit', () => {
        const write = () => accepted.push(session.write('stale\n'));
        const timer = setInterval(write, 1);
        write();
        session.once('pty-started', () => resolve(clearInterval(timer)));
      }),
    );
    assert.deepEqual(new Set(accepted), new Set([false]));
    await assertGotOnlyNewInput(session, log);
    session.stop();
    assert.equal(session.write('x'), false);
  });

  test('once the leader has died, write is false though descendants linger, and open starts the next', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const release = join(tempDir(), 'release');
    const script = `trap '' HUP TERM; until [ -e '${release}' ]; do sleep 0.02; done & exit 1`;
    const session = supervisor.open('a', sh(script, { graceMs: 120_000 }));
    await until(() => session.state === 'stopping');
    assert.equal(session.write('stale\n'), false);
    assert.equal(supervisor.open('a', ECHO).write('queued\n'), true);
    // A reply shows that the session has the `open`, which the exit could otherwise overtake.
    await session.text();
    writeFileSync(release, '');
    await log.output('queued\n');
    const [{ exitCode, cause, next }] = log.all('pty-exit');
    assert.deepEqual([exitCode, cause, next, log.text()], [1, 'exited', 'start', 'queued\n']);
  });

  for (const call of ['open', 'restart']) {
    test(`after a death, ${call}() makes input queue for the coming process`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const session = supervisor.open('a', { ...ECHO, restart: { when: 'always', delayMs: 200 } });
      await session.started();
      session.signal('SIGKILL');
      const accepted = await new Promise((resolve) =>
        session.once('pty-exit', () => {
          if (call === 'open') supervisor.open('a', ECHO);
          else session.restart();
          resolve(session.write('queued\n'));
        }),
      );
      assert.equal(accepted, true);
      await log.output('queued\n');
    });
  }

  test('a terminal in line mode echoes, edits and translates; a raw one does not', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    supervisor.open('line', sh('read -r line; echo "got $line"')).write('abé\x7fc\r');
    await log.output('got abc\r\n', { id: 'line' });
    assert.match(log.text({ id: 'line' }), /^abé/);
    supervisor.open('raw', ECHO).write('abé\x7fc\r\n');
    await log.output('\n', { id: 'raw' });
    assert.equal(log.text({ id: 'raw' }), 'abé\x7fc\r\n');
  });

  const longLines = {
    'of 4,095 bytes': ['x'.repeat(4095), '\n'],
    'of 4,096 bytes': [`${'x'.repeat(4096)}\n`],
    'of 100,000 bytes': [`${'é€'.repeat(20_000)}\r`],
    'written in small pieces': [...Array(1000).fill('0123456789'), '\n'],
    'among short ones': [`short\n${'x'.repeat(9000)}\nshort\n${'y'.repeat(4094)}\n${'z'.repeat(8190)}\n`],
  };
  for (const [name, writes] of Object.entries(longLines)) {
    test(`in line mode a line ${name} is delivered whole`, async (t) => {
      const { supervisor } = await superviseAndRecord(t);
      const file = join(tempDir(), 'received');
      const session = supervisor.open('a', sh(`cat >'${file}'`));
      for (const text of [...writes, '\x04']) session.write(text);
      await session.ended();
      const [received, expected] = [readFileSync(file, 'utf8'), writes.join('').replaceAll('\r', '\n')];
      assert.ok(received === expected, `${received.length} of ${expected.length} characters arrived`);
    });
  }

  for (const [setting, key] of [
    ['-icrnl', '\r'],
    ['-isig', '\x03'],
    ['kill undef', '\x15'],
  ]) {
    test(`a long line is whole under stty ${setting}, where that key does not end it`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const session = supervisor.open('a', sh(`stty -echo ${setting}; echo ready; head -n 1 | wc -c`));
      await log.output('ready');
      session.write(`${`${'x'.repeat(999)}${key}`.repeat(10)}\n`);
      await session.ended();
      assert.match(log.text(), /\b10001\b/);
    });
  }

  test('input that follows a signal does not overtake it', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    for (let round = 0; round < 20; round += 1) {
      const session = supervisor.open(`${round}`, ECHO);
      await answers(session, log);
      session.signal('SIGKILL');
      session.write('too late\n');
      await session.ended();
    }
    assert.doesNotMatch(log.text(), /too late/);
  });

  test('a long line to a program that has left line mode has nothing added', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', sh('stty raw -echo; printf ready; head -c 10000'));
    await log.output('ready');
    session.write('x'.repeat(10_000));
    await session.ended();
    assert.ok(log.text() === `ready${'x'.repeat(10_000)}`);
  });
});
