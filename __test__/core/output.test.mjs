import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { block, record, seeded, sh, supervise, superviseAndRecord, tempFile, until } from '../support/index.mjs';
import { answers, ECHO, numbers } from './specs.mjs';

const printing = (content) => ({ command: 'cat', args: [tempFile('content', content)], raw: true });

describe('output', () => {
  test('every byte arrives unchanged, whatever its value', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const content = seeded(1).bytes(1 << 20);
    await supervisor.open('a', printing(content)).ended();
    assert.ok(log.bytes().equals(content));
  });

  test('20,000 bytes from a child that exits at once reach a listener that takes 5 ms, 30 times of 30', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const spec = printing('x'.repeat(20_000));
    supervisor.on('pty-data', () => block(5));
    const exits = await Promise.all(Array.from({ length: 30 }, (_, run) => supervisor.open(`${run}`, spec).ended()));
    assert.deepEqual(
      exits.map(({ epoch }) => log.bytes({ epoch }).length),
      Array(30).fill(20_000),
    );
  });

  for (const descendants of ['end', 'keep']) {
    test(`all output and the exit arrive while a descendant holds the terminal (${descendants})`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      // The descendant reads the terminal, so it lives for just as long as the terminal does.
      const script = "trap '' HUP; exec 3<&0; cat <&3 >/dev/null 2>&1 & exec seq 30000";
      const exit = await supervisor.open('a', sh(script, { raw: true, descendants })).ended();
      assert.equal(exit.exitCode, 0);
      assert.ok(log.bytes().equals(numbers(30_000)));
    });
  }

  test('a kept descendant that floods the terminal does not hold back the exit', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const script = "trap '' HUP; yes & sleep 0.05; echo last; exit 4";
    assert.equal((await supervisor.open('a', sh(script, { descendants: 'keep' })).ended()).exitCode, 4);
    assert.ok(log.bytes().includes('last'));
  });

  test('a program that closes its terminal runs on, and is heard when it opens it again', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const script = 'exec <&- >&- 2>&-; sleep 0.2; seq 30000 >/dev/tty; exit 4';
    assert.equal((await supervisor.open('a', sh(script, { raw: true })).ended()).exitCode, 4);
    assert.ok(log.bytes().equals(numbers(30_000)));
  });

  test('what a process writes while it is being ended arrives', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const script = "trap 'exec seq 100000' TERM; printf ready; while :; do sleep 0.05 & wait; done";
    const session = supervisor.open('a', sh(script, { raw: true, graceMs: 120_000 }));
    await log.output('ready');
    await session.stop();
    assert.ok(log.bytes().subarray('ready'.length).equals(numbers(100_000)));
  });

  for (const [name, last] of [
    ['ESC', [0x1b]],
    ['half a character', [0xe2, 0x82]],
  ]) {
    test(`${name} as the last byte is delivered`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      await supervisor.open('exits', printing(Buffer.from([0x61, ...last]))).ended();
      assert.deepEqual([...log.bytes()], [0x61, ...last]);
      supervisor.open('lives', ECHO).write(Buffer.from(last));
      await log.when(() => log.bytes({ id: 'lives' }).equals(Buffer.from(last)));
    });
  }

  test('the start of a character waits 100 ms for its rest', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', ECHO);
    await session.started();
    const sent = performance.now();
    session.write(Buffer.from('a€').subarray(0, 3));
    await log.when(() => log.bytes().length === 3);
    assert.ok(log.timeOf(log.events.at(-1)) - sent >= 99);
  });

  test('no chunk of a flood ends inside a character', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const content = 'é€🙂'.repeat(1 << 20);
    await supervisor.open('a', printing(content)).ended();
    assert.ok(log.text() === content);
    // On a loaded machine the rest of a character may be 100 ms late, which spoils the chunks on both sides of the cut.
    const chunks = log.all('pty-data');
    const elapsed = log.timeOf(chunks.at(-1)) - log.timeOf(log.events[0]);
    assert.ok(chunks.filter(({ data }) => !isUtf8(data)).length <= 2 * Math.floor(elapsed / 100));
  });

  test('output after a quiet spell goes out at once', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', ECHO);
    await session.started();
    // Load can make any echo late, but a timer would make every one late.
    await until(async () => {
      await sleep(20);
      const sent = performance.now();
      const echoed = once(session, 'pty-data');
      session.write('x');
      await echoed;
      return performance.now() - sent < 1;
    }, 'an echo within 1 ms');
  });

  test('a flood is batched', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    await supervisor.open('a', printing(Buffer.alloc(8 << 20, 'flood\n'))).ended();
    const oneRead = 4096;
    assert.ok(log.all('pty-data').length < (8 << 20) / oneRead / 2, `${log.all('pty-data').length} chunks`);
  });

  const causes = {
    write: (session) => session.write('\x03'),
    signal: (session) => session.signal('SIGINT'),
    resize: (session) => session.resize(100, 40),
    stop: (session) => session.stop(),
    close: (session) => session.close(),
  };
  for (const [name, cause] of Object.entries(causes)) {
    test(`a first listener that is added right after ${name}() hears what that call causes`, async (t) => {
      const supervisor = await supervise(t);
      const script = "trap 'echo answer; exit' INT WINCH TERM; echo ready; while :; do sleep 0.01; done";
      const session = supervisor.open('a', sh(script, { graceMs: 120_000 }));
      await session.waitFor('ready');
      cause(session);
      block(50);
      await record(session).output('answer');
    });
  }

  test('a first listener that is added after awaits that follow write() misses nothing', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', sh('echo ready; read line; echo "got $line"', { raw: true }));
    await session.waitFor('ready');
    // From a callback, ticks run before microtasks. From a promise's continuation they run after.
    const log = await new Promise((resolve) =>
      setImmediate(async () => {
        session.write('this\n');
        for (let count = 0; count < 10; count += 1) await session.started();
        block(50);
        resolve(record(session));
      }),
    );
    await session.ended();
    assert.equal(log.text(), 'got this\n');
  });

  test('nothing is lost when one listener takes over from another', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', { command: 'seq', args: ['1000000'], raw: true });
    const chunks = [];
    const listener = ({ data }) => chunks.push(data);
    session.on('pty-data', listener);
    await once(session, 'pty-data');
    session.off('pty-data', listener);
    block(50);
    await session.on('pty-data', listener).ended();
    assert.ok(Buffer.concat(chunks).equals(numbers(1e6)));
  });

  test('offsets count the bytes that nobody listened to', async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', sh('seq 20000; read line; echo end', { raw: true }));
    await session.started();
    await sleep(100);
    const chunks = [];
    session.on('pty-data', (event) => chunks.push(event));
    session.write('\n');
    await session.ended();
    const whole = Buffer.concat([numbers(20_000), Buffer.from('end\n')]);
    assert.ok(Buffer.concat(chunks.map(({ data }) => data)).equals(whole.subarray(chunks[0].offset)));
  });

  const hostile = {
    'an endless OSC string': `\x1b]0;${'x'.repeat(8 << 20)}`,
    'a million combining marks': `a${'\u0301'.repeat(1e6)}`,
    'deep mode stacks': '\x1b[>1u\x1b[22t\x1b[?1049h'.repeat(20_000),
    'huge repeat counts': 'x\x1b[2147483647b\x1b[999999999L\x1b[999999999@\x1b[999999999S'.repeat(200),
  };
  for (const [name, content] of Object.entries(hostile)) {
    test(`${name} in the output is passed on, and stalls no other session`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const session = supervisor.open('a', printing(content));
      await answers(supervisor.open('other', ECHO), log);
      assert.equal((await session.ended()).exitCode, 0);
      assert.ok(log.text({ id: 'a' }) === content);
    });
  }
});
