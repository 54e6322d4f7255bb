import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sh, supervise } from '../support/index.mjs';
import { Puppet } from './support/puppet.mjs';

/** What a wait that begins after `before` has matched once `after` is shown, or undefined. */
async function matchOf(t, { pattern, from, before = '', after = [], spec }) {
  const puppet = await Puppet.open(t, { cols: 20, rows: 4, ...spec });
  await puppet.show(before);
  const waiting = puppet.session.waitFor(pattern, { from, timeoutMs: 600_000 }).catch((error) => {
    assert.equal(error.code, 'ERR_ENDED');
  });
  await puppet.show('', ...[after].flat());
  await puppet.session.stop();
  return waiting;
}

const FILLER = 'filler\r\n'.repeat(10);
const NO_SCROLLBACK = { screen: { scrollback: 0 } };

for (const [behaviour, expected, given] of [
  ['finds what is already shown', 'ready', { pattern: 'ready', before: 'ready' }],
  ['finds what is in the scrollback', 'ready', { pattern: 'ready', before: `ready\r\n${FILLER}` }],
  ['finds text that comes in pieces', 'ready', { pattern: 'ready', before: 're', after: ['a', 'dy'] }],
  ['takes a string literally', undefined, { pattern: 'a.c', after: 'abc' }],
  ['sees rendered text, not bytes', 'red ok', { pattern: 'red ok', after: '\x1b[31mr\x1b[mex\bd\x1b[Cok' }],
  ['does not see into escape sequences', undefined, { pattern: 'secret', after: '\x1b]2;secret\x07' }],
  ['sees wide and combined characters', '端e\u0301🚀', { pattern: /端.+🚀/u, after: '端e\u0301🚀' }],
  ['joins wrapped rows', 'a 端末 b', { pattern: 'a 端末 b', after: `${'.'.repeat(17)}a 端末 b` }],
  ['joins wrapped rows that scroll away', 'ab', { pattern: 'ab', after: [`${'.'.repeat(19)}ab${'.'.repeat(59)}`] }],
  ['matches a prompt with its space', '>>> ', { pattern: '>>> ', after: '>>> ' }],
  ['matches a prompt at the end', '$ ', { pattern: /\$ $/, after: 'out\r\n$ ' }],
  ['matches a prompt whose space was stepped over', '$ ', { pattern: /\$ $/, after: '$\x1b[C' }],
  ['matches a prompt on a padded row', '$ ', { pattern: /\$ $/, after: '$       \r\x1b[2C' }],
  ['does not take an earlier prompt for the end', undefined, { pattern: /\$ $/, after: '$ \r\nbusy' }],
  ['matches the end of a padded line', 'done', { pattern: /^done$/m, after: 'done   \r\nmore' }],
  ['matches the end of the text above the cursor', 'done', { pattern: /done$/, after: 'done\r\n' }],
  ['matches across lines', 'a\nb', { pattern: 'a\nb', after: ['a\r\n', 'b'] }],
  [
    'matches across lines that have scrolled away',
    'a',
    { pattern: /a(?=\n[^]*z)/, after: ['a\r\n', FILLER, FILLER, 'z'], spec: NO_SCROLLBACK },
  ],
  ['honours flags and look-behind', 'OK', { pattern: /(?<=is )ok/gi, after: 'ok is OK' }],
  [
    'sees a line scroll by without scrollback',
    'needle',
    { pattern: 'needle', after: `needle\r\n${FILLER}`, spec: NO_SCROLLBACK },
  ],
  ['sees a line scroll out of a region', 'needle', { pattern: 'needle', after: `\x1b[2;3r\x1b[2Hneedle\r\n${FILLER}` }],
  ['sees text that is cleared at once', 'needle', { pattern: 'needle', after: 'needle\x1b[2J\x1b[3J' }],
  ['sees a brief alternate screen', 'needle', { pattern: 'needle', after: '\x1b[?1049hneedle\x1b[?1049l' }],
  [
    'from now ignores what is shown',
    undefined,
    { pattern: '$ ', from: 'now', before: '$ ', after: ['ls\r\n', FILLER] },
  ],
  ['from now finds a new one below the old', 'n=2', { pattern: /n=\d/, from: 'now', before: 'n=1\r\n', after: 'n=2' }],
  ['from now finds a new one beside the old', 'n=2', { pattern: /n=\d/, from: 'now', before: 'n=1', after: ' n=2' }],
  [
    'from now finds one updated in place',
    'n=2',
    { pattern: /n=\d/, from: 'now', before: 'n=1\r\n', after: '\x1b[1;3H2' },
  ],
  [
    'from now finds the same text printed again',
    '$ ',
    { pattern: '$ ', from: 'now', before: '$ ', after: '\x1b[H\x1b[J$ ' },
  ],
  ['from now starts no match in an old line', undefined, { pattern: /a\nb/, from: 'now', before: 'a\r\n', after: 'b' }],
  [
    'from now ignores old text that is rewrapped',
    undefined,
    { pattern: 'old', from: 'now', before: 'some old text\r\n', after: [{ cols: 6, rows: 9 }, 'x'] },
  ],
  [
    'from now ignores a screen that comes back',
    undefined,
    { pattern: 'old', from: 'now', before: 'old\x1b[?1049h', after: '\x1b[?1049lx' },
  ],
]) {
  test(`waitFor ${behaviour}`, async (t) => assert.equal(await matchOf(t, given), expected));
}

test('a hundred waits miss no line of a flood, even without scrollback', async (t) => {
  const session = (await supervise(t)).open('a', sh('read go; seq 300000', NO_SCROLLBACK));
  const numbers = Array.from({ length: 100 }, (_, index) => String(index * 2999 + 100));
  const waits = numbers.map((number, index) =>
    session.waitFor(index % 10 ? `\n${number}\n` : RegExp(`^${number}$`, 'm')),
  );
  session.write('\r');
  assert.deepEqual(
    (await Promise.all(waits)).map((match) => match.trim()),
    numbers,
  );
});

test('waits that begin together each search the scrollback as it is by then', async (t) => {
  const puppet = await Puppet.open(t, { cols: 20, rows: 4 });
  const find = (...words) => Promise.all(words.map((word) => puppet.session.waitFor(word)));
  await puppet.show(`one\r\ntwo\r\n${FILLER}`);
  const later = find('three');
  assert.deepEqual(await find('two', 'one', /^one/), ['two', 'one', 'one']);
  await puppet.show(`three\r\n${FILLER}`);
  assert.deepEqual([await later, await find('three', 'one')], [['three'], ['three', 'one']]);
});

test('^ without the m flag matches only at the start, however much has scrolled by', async (t) => {
  assert.equal(await matchOf(t, { pattern: /^b\s*/, after: ['a', 'b'.repeat(200_000), 'b'] }), undefined);
});

for (const mode of ['fresh', 'resume']) {
  test(`after a ${mode} restart, waitFor never matches the earlier epoch`, async (t) => {
    const puppet = await Puppet.open(t, { rows: 1 });
    await puppet.show('run 1\r\n');
    const restarted = puppet.session.restart({ mode });
    const early = puppet.session.waitFor(/run \d/);
    await restarted;
    await puppet.show({ cols: 80, rows: 24 });
    const late = puppet.session.waitFor(/run \d/);
    await puppet.show('run 2');
    assert.deepEqual(await Promise.all([early, late]), ['run 2', 'run 2']);
  });
}

test('a wait carries over to the process that replaces a crashed one', async (t) => {
  const spec = sh('exit 1', { resume: { args: ['-c', 'echo back; cat'] }, restart: { when: 'always', delayMs: 0 } });
  assert.equal(await (await supervise(t)).open('a', spec).waitFor('back'), 'back');
});

test('waitFor finds the last words of a process, before and after its exit', async (t) => {
  const session = (await supervise(t)).open('a', sh('printf bye'));
  assert.equal(await session.waitFor('bye'), 'bye');
  await session.ended();
  assert.equal(await session.waitFor('bye'), 'bye');
});

test('waitFor rejects with the last lines on a timeout, and when the session ends', async (t) => {
  const puppet = await Puppet.open(t);
  await puppet.show('first\r\nlast words');
  const message = /first\nlast words$/;
  await assert.rejects(puppet.session.waitFor('never', { timeoutMs: 20 }), { code: 'ETIMEDOUT', message });
  const ended = assert.rejects(puppet.session.waitFor(/never/), { code: 'ERR_ENDED', message });
  await puppet.session.stop();
  await ended;
  await assert.rejects(puppet.session.waitFor('never'), { code: 'ERR_ENDED', message });
});

test('waitFor says why a start failed, whether it began before the failure or after it', async (t) => {
  const session = (await supervise(t)).open('a', { command: 'nonesuch' });
  const expected = { code: 'ERR_ENDED', message: /Cannot find the command nonesuch.*The screen is blank$/ };
  await assert.rejects(session.waitFor('never'), expected);
  await assert.rejects(session.waitFor('never'), expected);
});

test('a signal aborts one wait and no other', async (t) => {
  const puppet = await Puppet.open(t);
  const controller = new AbortController();
  const [aborted, other] = [puppet.session.waitFor('x', { signal: controller.signal }), puppet.session.waitFor('x')];
  controller.abort();
  await assert.rejects(aborted, { name: 'AbortError' });
  await puppet.show('x');
  assert.equal(await other, 'x');
});
