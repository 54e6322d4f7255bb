import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { describe, test } from 'node:test';
import xterm from '@xterm/headless';
import {
  descendantsOf,
  fixture,
  inTime,
  isAlive,
  needs,
  processInfo,
  supervise,
  superviseAndRecord,
  tempDir,
  tempFile,
  until,
} from '../support/index.mjs';

/** `type(keys, reply)` sends keys, and waits for output from then on that matches. */
function typist(session, log) {
  return (keys, reply) => {
    const from = log.text().length;
    session.write(keys);
    return log.when(() => reply.test(log.text().slice(from)), `${reply} after ${JSON.stringify(keys)}`);
  };
}

describe('real programs', { concurrency: true }, () => {
  test('bash has job control: Ctrl-Z, fg and Ctrl-C', needs('bash'), async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const env = { PS1: 'prompt> ', HISTFILE: '', LC_ALL: 'C' };
    const session = supervisor.open('bash', { command: 'bash', args: ['--norc', '--noprofile'], env });
    const type = typist(session, log);
    await log.output('prompt> ');
    session.write('sleep 300\r');
    const job = await until(() => descendantsOf(session.pid).find(({ name }) => name === 'sleep'));
    await type('\x1a', /Stopped.*prompt> /s);
    assert.equal(processInfo(job.pid).state, 'T');
    session.write('fg\r');
    await until(() => processInfo(job.pid).state === 'S');
    await type('\x03', /prompt> /);
    assert.equal(isAlive(job), false);
    await type('echo "status $?"\r', /status 130/);
    session.write('exit 4\r');
    assert.equal((await session.ended()).exitCode, 4);
  });

  test('a Python REPL keeps its state, is interrupted, and leaves on Ctrl-D', needs('python3'), async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const env = { PYTHON_BASIC_REPL: '1', PYTHONSTARTUP: undefined, PYTHONUTF8: '1' };
    // With -S there is no line editor, and so no history file in the user's home.
    const session = supervisor.open('python', { command: 'python3', args: ['-q', '-S'], cwd: tempDir(), env });
    const type = typist(session, log);
    await log.output('>>> ');
    await type("word = 'é' * 3\r", />>> /);
    await type("if not print('bu' + 'sy'):\r  while True: __import__('time').sleep(0.01)\r\r", /busy/);
    await type('\x03', /KeyboardInterrupt.*>>> /s);
    await type('word.upper()\r', /ÉÉÉ.*>>> /s);
    session.write('\x04');
    assert.equal((await session.ended()).exitCode, 0);
  });

  test('vim redraws on resize, and saves what was typed', needs('vim'), async (t) => {
    const supervisor = await supervise(t);
    const file = tempFile('notes.txt', 'first\n', 0o644);
    const args = ['-u', 'NONE', '-i', 'NONE', '-n', '-N', '-c', 'set ls=2 stl=%{&columns}x%{&lines}%=edge', file];
    const session = supervisor.open('vim', { command: 'vim', args });
    const terminal = new xterm.Terminal({ cols: 80, rows: 24, allowProposedApi: true });
    session.on('pty-data', ({ data }) => terminal.write(data));
    session.on('pty-resize', ({ cols, rows }) => terminal.resize(cols, rows));
    const statusLineFits = (cols, rows) =>
      until(() => {
        const line = terminal.buffer.active.getLine(rows - 2)?.translateToString(true);
        return line === `${`${cols}x${rows}`.padEnd(cols - 4)}edge`;
      }, `a status line for ${cols} x ${rows}`);
    await statusLineFits(80, 24);
    for (const [cols, rows] of [
      [120, 40],
      [50, 10],
    ]) {
      session.resize(cols, rows);
      await statusLineFits(cols, rows);
    }
    session.write('osecond\x1b:wq\r');
    assert.equal((await session.ended()).exitCode, 0);
    assert.equal(readFileSync(file, 'utf8'), 'first\nsecond\n');
  });

  test('a JSON-lines worker under raw takes and gives lines of 1 MB', async (t) => {
    const supervisor = await supervise(t);
    const spec = { command: process.execPath, args: [fixture('json-worker.mjs')], raw: true };
    const session = supervisor.open('json', spec);
    const replies = createInterface({ input: session.stream() })[Symbol.asyncIterator]();
    const texts = ['a', 'b', 'c'].map((letter) => `${letter}é\x7f€`.repeat(150_000));
    for (const text of texts) session.write(`${JSON.stringify({ text })}\n`);
    for (const [index, text] of texts.entries()) {
      const reply = JSON.parse((await inTime(replies.next(), 'a reply')).value);
      assert.equal(reply.count, index + 1);
      assert.ok(reply.text === [...text].reverse().join(''));
    }
  });
});
