import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needs, record, supervise } from '../support/index.mjs';
import { Puppet, View } from './support/puppet.mjs';
import { Xterm } from './support/xterm.mjs';

const WHERE = '\x1b[6n';
const ST = '\x1b\\';
const MODES = [
  1, 3, 6, 7, 8, 9, 12, 25, 45, 47, 66, 67, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 1047, 1048, 1049, 2004,
  2026, 9999,
];
const QUERIES = [
  ...['c', '0c', '>c', '>0c', '5n', '6n', '?6n', '2$p', '4$p', '12$p', '20$p', '99$p'].map((query) => `\x1b[${query}`),
  ...MODES.map((mode) => `\x1b[?${mode}$p`),
  ...['r', 'm', '"q', '"p', ' q', 'x'].map((name) => `\x1bP$q${name}${ST}`),
  '\x9b6n',
  '\x1b[006;1n',
].join('');

test('a program that asks where the cursor is gets an answer with no view open', needs('bash'), async (t) => {
  const script = String.raw`stty -echo; printf '\e[5;7H\e[6n'; read -rd R answer; echo "got ${'$'}{answer:2}"`;
  const session = (await supervise(t)).open('a', { command: 'bash', args: ['-c', script] });
  assert.equal(await session.waitFor(/got \S+/), 'got 5;7');
});

test('queries are answered in order, as xterm.js answers them, and no view sees one', async (t) => {
  const puppet = await Puppet.open(t);
  const view = await View.attach(puppet.session);
  const changes = `\x1b[4;20h\x1b[?${MODES.join(';')}h\x1b[3;9r\x1b[2;4H\x1b[1"q`;
  await puppet.show(QUERIES + changes + QUERIES + 'end');
  await view.shows('end');
  assert.equal(await puppet.typed(), new Xterm({ cols: 80, rows: 24 }).play(QUERIES + changes + QUERIES).answers);
  assert.equal(view.text(), `${changes}end`);
});

test('offsets still count the queries that views do not get', async (t) => {
  const puppet = await Puppet.open(t);
  const view = await View.attach(puppet.session);
  await puppet.show(`a${WHERE}b\x1b]11;?${ST}c`);
  await view.shows('abc');
  assert.deepEqual(
    view.all('pty-data').map(({ offset, data }) => `${offset}${data}`),
    ['0a', '5b', '14c'],
  );
});

test('a view that is reloaded after a query types nothing', async (t) => {
  const puppet = await Puppet.open(t);
  await puppet.show(`$ ${WHERE}`);
  assert.equal(await puppet.typed(), '\x1b[1;3R');
  await View.attach(puppet.session);
  assert.equal(await puppet.typed(), '');
});

test('with two views, a query split across reads is answered once', async (t) => {
  const puppet = await Puppet.open(t);
  const views = [await View.attach(puppet.session), await View.attach(puppet.session)];
  await puppet.show(...`${WHERE}\x1b]10;?${ST}\x1bP$qm${ST}end`);
  for (const view of views) await view.shows('end');
  assert.equal(await puppet.typed(), `\x1b[1;1R\x1b]10;rgb:ffff/ffff/ffff${ST}\x1bP1$r0m${ST}`);
  assert.deepEqual(
    views.map((view) => view.text()),
    ['end', 'end'],
  );
});

for (const [what, pieces, answer] of [
  ['with a control inside it', ['\x1b[\n', '6n'], '\x1b[2;1R'],
  ['too long to hold back', [`\x1b[${'0'.repeat(9000)}`, '6n'], '\x1b[1;1R'],
  ['that breaks into a title', ['\x1b]2;title', WHERE], '\x1b[1;1R'],
  ['whose removal would form another', ['\x1b[', WHERE, '5n'], '\x1b[1;1R'],
]) {
  test(`a query ${what} is answered once, and the view stays right`, async (t) => {
    const puppet = await Puppet.open(t);
    const view = await View.attach(puppet.session);
    await puppet.show(...pieces, 'end');
    await view.shows('end');
    assert.equal(await puppet.typed(), answer);
    assert.deepEqual(view.xterm.describe(), new Xterm({ cols: 80, rows: 24 }).play(...pieces, 'end').describe());
  });
}

test('what might have become a query reaches views before the exit', async (t) => {
  const puppet = await Puppet.open(t);
  const view = await View.attach(puppet.session);
  await puppet.show('a\x1b[6');
  await puppet.session.stop();
  await view.event('pty-exit');
  assert.equal(view.text(), 'a\x1b[6');
  assert.equal(view.events.at(-1).type, 'pty-exit');
});

test('colours come from the spec, then from a view, then from the program', async (t) => {
  const puppet = await Puppet.open(t, { screen: { colors: { foreground: '#102030', background: '#fafbfc' } } });
  const ask = (queries) => puppet.show(queries).then(() => puppet.typed());
  assert.equal(await ask('\x1b]10;?;?\x07'), `\x1b]10;rgb:1010/2020/3030${ST}\x1b]11;rgb:fafa/fbfb/fcfc${ST}`);
  puppet.session.setColors({ foreground: '#ffffff', background: '#010203' });
  assert.equal(await ask('\x1b]11;?\x07'), `\x1b]11;rgb:0101/0202/0303${ST}`);
  assert.equal(await ask('\x1b]11;rgb:f/8/0\x07\x1b]11;?\x07'), `\x1b]11;rgb:ffff/8888/0000${ST}`);
  assert.ok((await puppet.session.snapshot()).data.includes('\x1b]11;rgb:ffff/8888/0000'));
  assert.equal(await ask('\x1b]111\x07\x1b]11;?\x07'), `\x1b]11;rgb:0101/0202/0303${ST}`);
  const palette = ['1;rgb:cccc/0000/0000', '67;rgb:5f5f/8787/afaf', '255;rgb:eeee/eeee/eeee'];
  assert.equal(await ask('\x1b]4;1;?;67;?;255;?\x07'), palette.map((color) => `\x1b]4;${color}${ST}`).join(''));
});

test('a command that asks for one colour and sets another still sets it in views', async (t) => {
  const puppet = await Puppet.open(t);
  const view = await View.attach(puppet.session);
  await puppet.show(`\x1b]4;1;?;2;#abc${ST}end`);
  await view.shows('end');
  assert.equal(view.text(), '\x1b]4;1;;2;#abc\x07end');
});

test('with a listener or a stream and no view, the session leaves answering to the caller', async (t) => {
  for (const listen of [record, (session) => session.stream().resume()]) {
    const puppet = await Puppet.open(t);
    listen(puppet.session);
    await puppet.show('a', WHERE);
    assert.equal(await puppet.typed(), '');
    await View.attach(puppet.session);
    await puppet.show(WHERE);
    assert.equal(await puppet.typed(), '\x1b[1;2R');
  }
});

test('answerQueries makes it answer beside a listener, which still gets every byte', async (t) => {
  const puppet = await Puppet.open(t, { screen: { answerQueries: true } });
  const raw = record(puppet.session);
  await puppet.show(WHERE);
  assert.equal(await puppet.typed(), '\x1b[1;1R');
  assert.equal(raw.text(), WHERE);
});

test('ten thousand queries at once are all answered', async (t) => {
  const puppet = await Puppet.open(t);
  await puppet.show(`x\r${WHERE}\x1b[5n`.repeat(5000));
  assert.equal(await puppet.typed(), '\x1b[1;1R\x1b[0n'.repeat(5000));
});
