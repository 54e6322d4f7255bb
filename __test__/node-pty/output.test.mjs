import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { block, gone, inTime, isAlive, startHost } from '../support/index.mjs';
import { outputOf, watchScript, watchSpawn } from './support.mjs';

/** Gives output that is on its way the time to arrive, by sending a whole other process after it. */
const roundTrip = (t) => outputOf(t, 'echo');

test('every byte arrives before the exit, however slow the listener', async (t) => {
  const runs = Array.from({ length: 10 }, () => watchScript(t, 'head -c 20000 /dev/zero'));
  for (const { pty } of runs) pty.onData(() => block(5));
  const lengths = await Promise.all(runs.map(({ exit, text }) => exit().then(() => text().length)));
  assert.deepEqual(lengths, Array(10).fill(20_000));
});

test('a flood of any script arrives as the same text', async (t) => {
  for (const line of ['plain', 'naïve 端末 🚀']) {
    assert.ok((await outputOf(t, `yes '${line}' | head -n 50000`)) === `${line}\r\n`.repeat(50_000));
  }
});

test('a listener that pauses at each piece of a flood gets none while paused, and the same text, valid or not', async (t) => {
  const line = Buffer.concat([Buffer.from('\ufeffé端🚀'), Buffer.of(0xff, 0xf0, 0x9f, 0x41, 0xed, 0xa0, 0x80, 0xc0)]);
  const escaped = [...line].map((byte) => `\\${byte.toString(8)}`).join('');
  const { pty, exit, text } = watchScript(t, `yes "$(printf '${escaped}')" | head -n 100000`);
  let [isPaused, whilePaused] = [false, 0];
  pty.onData(() => {
    if (isPaused) whilePaused++;
    isPaused = true;
    pty.pause();
    setImmediate(() => {
      isPaused = false;
      pty.resume();
    });
  });
  await exit();
  assert.equal(whilePaused, 0);
  assert.ok(text() === `${line}\r\n`.repeat(100_000));
});

test('an encoding applies both ways, and null gives Buffers', async (t) => {
  const latin = watchScript(t, 'head -n 1 | od -An -tx1', { encoding: 'latin1' });
  latin.pty.write('é\r');
  await latin.shows(/^é\r\n e9 0a/);

  assert.equal(await outputOf(t, 'printf four', { encoding: 'base64' }), btoa('four'));
  assert.equal(await outputOf(t, 'printf é', { encoding: '' }), 'é');

  const raw = watchScript(t, "printf '\\377'; read line", { encoding: null });
  await raw.shows(/./);
  assert.deepEqual(raw.chunks, [Buffer.of(0xff)]);
  raw.pty.setEncoding('hex');
  raw.pty.write(Buffer.from('A'));
  await raw.shows('41');
});

test('write takes an ArrayBuffer or an array of bytes', async (t) => {
  const { pty, shows } = watchScript(t, 'read line; echo "got $line."');
  pty.write(Uint8Array.of(0x61).buffer);
  pty.write([0x62, 0x0d]);
  await shows('got ab.');
});

test('any key undoes a Ctrl-S', async (t) => {
  const { pty, shows } = watchScript(t, 'read line; echo "got $line."');
  pty.write('\x13a\r');
  await shows('got a.');
});

test('the terminal edits lines as UTF-8 only when that is the encoding', async (t) => {
  assert.match(await outputOf(t, 'stty -a'), /\siutf8/);
  assert.match(await outputOf(t, 'stty -a', { encoding: 'latin1' }), /-iutf8/);
});

test('pause blocks a flood, and resume loses none of it', async (t) => {
  const { pty, exit, text } = watchScript(t, 'head -c 8000000 /dev/zero');
  pty.pause();
  for (let turn = 0; turn < 20; turn++) await roundTrip(t);
  assert.deepEqual([text(), isAlive(pty.pid)], ['', true]);
  pty.resume();
  await exit();
  assert.equal(text().length, 8_000_000);
});

test('output that is paused holds the exit back, until resume or kill', async (t) => {
  for (const release of ['resume', 'kill']) {
    const { pty, exit, text } = watchScript(t, 'echo last');
    const atExit = new Promise((resolve) => pty.onExit(() => resolve(text())));
    pty.pause();
    await gone(pty.pid);
    await roundTrip(t);
    assert.equal(text(), '');
    pty[release]();
    await exit();
    assert.equal(await atExit, 'last\r\n');
  }
});

test('a paused terminal reports its exit when it is killed, or has no output', async (t) => {
  const [flood, silent] = [watchSpawn(t, 'yes'), watchSpawn(t, 'true')];
  silent.pty.pause();
  flood.pty.onData(() => flood.pty.pause());
  await flood.shows('y');
  await roundTrip(t);
  flood.pty.kill();
  assert.deepEqual([(await flood.exit()).signal, (await silent.exit()).signal], [1, 0]);
});

test('flow control takes its two messages out of the input, while it is on', async (t) => {
  for (const [pause, resume, options] of [
    ['\x13', '\x11', {}],
    ['STOP', 'GO', { flowControlPause: 'STOP', flowControlResume: 'GO' }],
  ]) {
    const script = 'stty raw -echo; printf ">"; exec cat';
    const { pty, shows, text } = watchScript(t, script, { handleFlowControl: true, ...options });
    await shows('>');
    pty.write(pause);
    pty.write('a');
    await roundTrip(t);
    assert.equal(text(), '>');
    pty.write(resume);
    pty.handleFlowControl = false;
    pty.write(pause);
    await shows(`>a${pause}`);
  }
});

test('on, once and pipe work as they do on a stream', async (t) => {
  const { pty } = watchScript(t, 'head -c 300000 /dev/zero; exit 3');
  const seen = [];
  pty.once('data', (data) => seen.push(typeof data));
  pty.on('close', () => seen.push('close'));
  let piped = 0;
  const slow = new Writable({ write: (chunk, _, done) => setTimeout(done, 1, null, (piped += chunk.length)) });
  const [exit] = await inTime(Promise.all([once(pty, 'exit'), once(pty.pipe(slow), 'finish')]), 'the pipe');
  assert.deepEqual([seen, exit, piped], [['string', 'close'], [3, 0], 300_000]);
});

test('dispose removes one subscription, however often it is called', async (t) => {
  const { pty, exit } = watchSpawn(t, 'true');
  let calls = 0;
  const count = () => calls++;
  const [first] = [pty.onExit(count), pty.onExit(count)];
  first.dispose();
  first.dispose();
  await exit();
  assert.equal(calls, 1);
});

test('a listener that throws is an uncaught exception, and the others miss nothing', async (t) => {
  const host = startHost(t, async ({ spawn }) => {
    const seen = { errors: new Set(), text: '' };
    process.on('uncaughtException', ({ message }) => seen.errors.add(message));
    const pty = spawn('sh', ['-c', 'echo one; echo two']);
    pty.onData(() => {
      throw new Error('mine');
    });
    pty.onData((data) => (seen.text += data));
    await new Promise((resolve) => pty.onExit(() => setImmediate(resolve)));
    return [...seen.errors, seen.text];
  });
  assert.deepEqual(await host.report(), ['mine', 'one\r\ntwo\r\n']);
});
