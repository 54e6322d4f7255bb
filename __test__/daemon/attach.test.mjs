import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import xterm from '@xterm/headless';
import { Supervisor } from 'ptyvisor';
import { descendantsOf, inTime, own, record, root, sh, signalOwn, until } from '../support/index.mjs';
import { answers, ECHO, EXECUTABLE, FLOOD, place } from './support.mjs';

const SETS_MODES = String.raw`printf '\033[?1049h\033[?1;1002;1006;2004h\033[?25l\033[2;5r\033[31mfull screen'`;

/** The user's terminal, as xterm.js shows it, in which a shell runs the command between two looks at its settings. */
function userTerminal(t, socket, args, program = [EXECUTABLE]) {
  const supervisor = new Supervisor();
  t.after(() => supervisor.close());
  const script = `before=$(stty -g); echo earlier; "$@"; code=$?; [ "$(stty -g)" = "$before" ] && echo "restored $code"; cat`;
  const size = { cols: 90, rows: 20 };
  const spec = { command: 'sh', args: ['-c', script, 'sh', ...program, '--socket', socket, ...args], ...size };
  const shell = supervisor.open('user', spec);
  const screen = new xterm.Terminal({ ...size, allowProposedApi: true });
  shell.on('pty-data', ({ data }) => screen.write(data));
  const lines = (buffer = screen.buffer.active) =>
    Array.from({ length: buffer.length }, (_, y) => buffer.getLine(y).translateToString(true)).join('\n');
  const shows = (pattern) => until(() => pattern.test(lines()), `${pattern} on the user's screen`);
  return { shell, screen, lines, shows };
}

describe('attach', { concurrency: 3 }, () => {
  test('it shows the screen so far, passes every key, and detaches on Ctrl-]', async (t) => {
    const { socket, connect } = place(t);
    const session = (await connect()).open('a', ECHO);
    session.write('so far');
    await session.waitFor('so far');
    const log = record(session);
    const { shell, shows, lines } = userTerminal(t, socket, ['attach', 'a']);
    await shows(/so far/);
    shell.write('\x03\x1a\x13é\r\x1dnot this');
    await shows(/\[detached from a\]\nrestored 0/);
    await answers(session);
    assert.equal(log.text().split('mark')[0], '\x03\x1a\x13é\r');
    assert.match(lines(), /^earlier/);
  });

  const leavings = {
    'the detach key': [({ shell }) => shell.write('\x02'), 0],
    "the detach key in kitty's spelling": [({ shell }) => shell.write('\x1b[98;5u'), 0],
    SIGTERM: [({ shell }) => signalOwn(own(descendantsOf(shell.pid)[0].pid), 'SIGTERM'), 143],
    "the program's exit": [({ shell }) => shell.write('\r'), 5],
    "the daemon's death": [({ daemon }) => signalOwn(daemon.info), 4],
  };
  for (const [leaving, [leave, code]] of Object.entries(leavings)) {
    test(`after ${leaving}, the terminal is as it was, and the code is ${code}`, async (t) => {
      const { socket, connect, startChild } = place(t);
      const daemon = await startChild();
      await (await connect()).open('a', sh(`${SETS_MODES}; read line; exit 5`)).waitFor('full screen');
      const program = leaving === 'SIGTERM' ? [process.execPath, join(root, 'dist', 'cli.js')] : undefined;
      const { shell, screen, shows } = userTerminal(t, socket, ['attach', 'a', '--detach-key', 'ctrl-b'], program);
      const plain = { ...screen.modes };
      await shows(/full screen/);
      await until(() => screen.buffer.active.type === 'alternate' && screen.modes.mouseTrackingMode === 'drag');
      leave({ shell, daemon });
      await shows(new RegExp(`^restored ${code}\n$`, 'm'));
      const { type, baseY, cursorY } = screen.buffer.active;
      assert.deepEqual([type, cursorY, screen.modes], ['normal', 19, plain]);
      assert.ok(
        screen.buffer.active
          .getLine(baseY + cursorY - 1)
          .getCell(0)
          .isAttributeDefault(),
      );
    });
  }

  test('the session takes the size of the terminal, now and when it changes', async (t) => {
    const { socket, connect } = place(t);
    const session = (await connect()).open('a', ECHO);
    const log = record(session);
    await session.started();
    const { shell } = userTerminal(t, socket, ['attach', 'a']);
    await log.event('pty-resize', { cols: 90, rows: 20 });
    shell.resize(70, 15);
    await log.event('pty-resize', { cols: 70, rows: 15 });
    session.resize(40, 10);
    await log.event('pty-resize', { cols: 40 });
    shell.write('k');
    await log.nth(2, 'pty-resize', { cols: 70, rows: 15 });
  });

  test('it follows a replacement, with the modes of the dead program gone', async (t) => {
    const { socket, connect } = place(t);
    const resume = sh('echo resumed; read line; echo "got $line"; cat');
    const spec = sh(`${SETS_MODES}; read line; exit 1`, { resume, restart: { when: 'on-failure', delayMs: 1 } });
    await (await connect()).open('a', spec).started();
    const { shell, screen, shows } = userTerminal(t, socket, ['attach', 'a']);
    await shows(/full screen/);
    shell.write('\r');
    await shows(/resumed/);
    assert.deepEqual([screen.buffer.active.type, screen.modes.mouseTrackingMode], ['normal', 'none']);
    shell.write('this\r');
    await shows(/got this/);
  });

  test('run --attach starts at the size of the terminal, and leaves the last output there', async (t) => {
    const { shows } = userTerminal(t, place(t).socket, ['run', 'a', '--attach', '--', 'sh', '-c', 'stty size; exit 6']);
    await shows(/^20 90\n+\[a ended: exit 6\]\nrestored 6/m);
  });

  test('a session cannot be attached from inside itself', async (t) => {
    const { socket, connect } = place(t);
    const session = (await connect()).open('a', { command: EXECUTABLE, args: ['--socket', socket, 'attach', 'a'] });
    assert.equal((await inTime(session.ended(), 'the refusal')).exitCode, 1);
    assert.match(await session.text(), /is "a" itself/);
  });

  test('the detach key works during a flood', async (t) => {
    const { socket, connect } = place(t);
    await (await connect()).open('a', FLOOD).started();
    const supervisor = new Supervisor();
    t.after(() => supervisor.close());
    const user = supervisor.open('user', { command: EXECUTABLE, args: ['--socket', socket, 'attach', 'a'] });
    await user.waitFor('a line of a flood');
    user.write('\x1d');
    await user.waitFor('[detached from a]');
  });
});
