// What a session reads off its screen: text, titles, working directories and bells.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { record, sh, supervise } from '../support/index.mjs';
import { Puppet, View } from './support/puppet.mjs';
import { between, lengthOf, loadRecording } from './support/recordings.mjs';
import { Xterm } from './support/xterm.mjs';

const NOTICES = ['pty-title', 'pty-cwd', 'pty-bell'];

test('text is a line a row, without trailing blanks', async (t) => {
  const puppet = await Puppet.open(t, { cols: 10, rows: 8 });
  await puppet.show('\r\n  a\tb \r\n\x1b[44m端e\u0301   \x1b[K\r\n\r\n0123456789wrap\r\n   ');
  assert.equal(await puppet.session.text(), '\n  a     b\n端e\u0301\n\n0123456789\nwrap');
});

test('text has as much scrollback as the spec allows, and only when asked', async (t) => {
  const session = (await supervise(t)).open('a', sh('seq 9', { rows: 3, screen: { scrollback: 4 } }));
  await session.ended();
  assert.equal(await session.text(), '8\n9');
  assert.equal(await session.text({ scrollback: true }), '4\n5\n6\n7\n8\n9');
});

for (const name of ['vim', 'fish', 'less']) {
  test(`the text of ${name} is what xterm.js shows`, async (t) => {
    const { steps, ...size } = loadRecording(name);
    const [puppet, xterm] = [await Puppet.open(t, size), new Xterm(size)];
    const stride = Math.ceil(lengthOf(steps) / 10);
    for (let offset = 0; offset < lengthOf(steps); offset += stride) {
      const part = between(steps, offset, offset + stride);
      await puppet.show(...part);
      assert.equal(await puppet.session.text(), xterm.play(...part).text());
    }
  });
}

test('bytes that are not UTF-8 are dropped, as xterm.js drops them', async (t) => {
  const puppet = await Puppet.open(t);
  await puppet.show(Buffer.from('a\xffb\xc3c\xe2\x82d\xed\xa0\x80e\xc0\xaff\xef\xbb\xbfg', 'latin1'));
  assert.equal(await puppet.session.text(), 'abcdefg');
});

test('titles, working directories and bells are events, for listeners and views', async (t) => {
  const puppet = await Puppet.open(t);
  const logs = [record(puppet.session, NOTICES), record(puppet.supervisor, NOTICES), await View.attach(puppet.session)];
  await puppet.show(
    '\x1b]0;one; größe\x07\x1b]1;icon\x07\x07\x1b]7;file://host/a%20b/%C3%A9\x1b\\\x1b]7;nonsense\x07\x1b]2;tw',
    'o\x1b\\',
  );
  const from = { id: 'puppet', epoch: puppet.session.epoch };
  for (const log of logs) {
    await log.nth(2, 'pty-title');
    assert.deepEqual(
      log.events.filter(({ type }) => NOTICES.includes(type)),
      [
        { type: 'pty-title', ...from, title: 'one; größe' },
        { type: 'pty-bell', ...from },
        { type: 'pty-cwd', ...from, cwd: '/a b/é' },
        { type: 'pty-title', ...from, title: 'two' },
      ],
    );
  }
  assert.equal((await View.attach(puppet.session)).xterm.title, 'two');
});

test('a title just before the exit comes before pty-exit', async (t) => {
  const session = (await supervise(t)).open('a', sh(String.raw`seq 50000; printf '\033]2;last\007'`));
  const log = record(session, ['pty-title', 'pty-exit']);
  await log.event('pty-exit');
  assert.deepEqual(log.outline(), ['pty-title', 'pty-exit']);
});

test('without a screen, the calls that need one throw', async (t) => {
  const session = (await supervise(t)).open('a', { command: 'cat', screen: false });
  const calls = { attach: () => {}, snapshot: undefined, text: undefined, waitFor: 'x', paste: 'x' };
  for (const [name, argument] of Object.entries(calls)) {
    assert.throws(() => session[name](argument), { code: 'ERR_NO_SCREEN', message: RegExp(name) });
  }
});
