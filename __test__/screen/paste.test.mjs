import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needs, sh, supervise } from '../support/index.mjs';
import { Puppet } from './support/puppet.mjs';

const [START, END] = ['\x1b[200~', '\x1b[201~'];

test('a paste is bracketed only while the program asks for that', async (t) => {
  const puppet = await Puppet.open(t);
  for (const [output, expected] of [
    ['', 'a\rb\rc'],
    ['\x1b[?2004h', `${START}a\rb\rc${END}`],
    ['\x1b[?2004l', 'a\rb\rc'],
  ]) {
    await puppet.show(output);
    await puppet.session.paste('a\nb\r\nc');
    assert.equal(await puppet.typed(), expected);
  }
});

test('no marker in the text can end a paste early', async (t) => {
  const puppet = await Puppet.open(t);
  await puppet.show('\x1b[?2004h');
  await puppet.session.paste(`a${END}b${START}c\x1b[20${END}1~d`);
  assert.equal(await puppet.typed(), `${START}abcd${END}`);
});

test('a replacement does not inherit bracketed paste', async (t) => {
  const puppet = await Puppet.open(t);
  await puppet.show('\x1b[?2004h');
  await puppet.session.restart({ mode: 'resume' });
  await puppet.session.paste('a');
  assert.equal(await puppet.typed(), 'a');
});

test('writes keep their order around a paste', async (t) => {
  const puppet = await Puppet.open(t);
  puppet.session.write('1');
  const pasted = puppet.session.paste('2', { submit: true });
  puppet.session.write('3');
  await pasted;
  assert.equal(await puppet.typed(), '12\r3');
});

test('a busy program reads the Enter of submit apart from the paste', async (t) => {
  const script = String.raw`printf '\033[?2004hready\r\n'; sleep 0.3; while :; do dd bs=999 count=1 2>/dev/null | wc -c; printf '\r'; done`;
  const session = (await supervise(t)).open('a', sh(script, { raw: true }));
  await session.waitFor('ready');
  await session.paste('one\ntwo\nthree', { submit: true });
  assert.equal(await session.waitFor(/\d+\s+\d+/), '25\n1');
});

test('three lines pasted into a shell run together, after one Enter', needs('bash'), async (t) => {
  const spec = { command: 'bash', args: ['--norc'], env: { PS1: 'ready> ', INPUTRC: '/dev/null', HISTFILE: '' } };
  const session = (await supervise(t)).open('a', spec);
  await session.waitFor('ready> ');
  await session.paste('echo $((1 + 1))\necho $((2 + 2))\necho $((3 + 3))', { submit: true });
  await session.waitFor('\n2\n4\n6\nready> ');
  assert.equal((await session.text()).match(/ready>/g).length, 2);
});

test('a line of 10,000 characters pasted into a shell that is still starting arrives whole', async (t) => {
  const session = (await supervise(t)).open('a', sh('sleep 0.2; exec sh'));
  await session.paste(`line=${'x'.repeat(10_000)}; echo "length \${#line}."`, { submit: true });
  assert.equal(await session.waitFor(/length \d+\./), 'length 10000.');
});

test('a paste rejects when no process can take it', async (t) => {
  const session = (await supervise(t)).open('a', { command: 'true' });
  await session.ended();
  await assert.rejects(session.paste('a'), { code: 'ERR_NOT_RUNNING' });
});
