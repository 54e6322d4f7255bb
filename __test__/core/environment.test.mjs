import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { localTest, sh, superviseAndRecord, tempDir, tempFile } from '../support/index.mjs';

const TERMINAL = { TERM: 'xterm-256color', COLORTERM: 'truecolor' };

/** Sets variables of this process until the test ends. */
function setEnv(t, variables) {
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    t.after(() => (before === undefined ? delete process.env[name] : (process.env[name] = before)));
    process.env[name] = value;
  }
}

async function outputOf(t, spec) {
  const { supervisor, log } = await superviseAndRecord(t);
  await supervisor.open('a', { raw: true, ...spec }).ended();
  return log.text();
}

async function environmentOf(t, spec) {
  const entries = (await outputOf(t, { command: '/usr/bin/env', args: ['-0'], ...spec })).split('\0').slice(0, -1);
  return Object.fromEntries(entries.map((entry) => /^(.*?)=(.*)$/s.exec(entry).slice(1)));
}

describe('environment', () => {
  test("the host's variables are inherited, but for those that describe the host's own terminal", async (t) => {
    const hosts = { ELECTRON_RUN_AS_NODE: '1', ELECTRON_X: '1', TMUX: 'x', TMUX_PANE: '%1', COLUMNS: '7', LINES: '7' };
    const kept = { ELECTRONICS: 'kept', TMUX_TMPDIR: 'kept', ODD: 'é =\n"', EMPTY: '' };
    setEnv(t, { ...hosts, ...kept, TERM: 'dumb', COLORTERM: 'no' });
    const env = await environmentOf(t);
    assert.deepEqual(
      Object.keys(hosts).filter((name) => name in env),
      [],
    );
    for (const [name, value] of Object.entries({ ...kept, ...TERMINAL })) assert.equal(env[name], value, name);
  });

  test('env is laid over the rest, and undefined removes a variable', async (t) => {
    setEnv(t, { REPLACED: 'host', REMOVED: 'host' });
    const given = { REPLACED: 'spec', REMOVED: undefined, TERM: 'vt100', COLORTERM: undefined, COLUMNS: '9' };
    const env = await environmentOf(t, { env: given });
    for (const [name, value] of Object.entries(given)) assert.equal(env[name], value, name);
  });

  test('a list as baseEnv passes on only the variables that it names', async (t) => {
    setEnv(t, { NAMED: 'yes' });
    const env = await environmentOf(t, { baseEnv: ['NAMED', 'NOT_SET_ANYWHERE'], env: { ADDED: 'yes' } });
    assert.deepEqual(env, { NAMED: 'yes', ADDED: 'yes', ...TERMINAL });
  });

  localTest('process.env is read at each start', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    setEnv(t, { CHANGING: 'open' });
    const spec = sh('echo "[$CHANGING]"; read line', { restart: { when: 'always', delayMs: 1 } });
    const session = supervisor.open('a', spec);
    await log.output('[open]');
    process.env.CHANGING = 'replace';
    session.write('\n');
    await log.output('[replace]');
    process.env.CHANGING = 'restart';
    session.restart();
    await log.output('[restart]');
  });

  test('changing a spec after open changes nothing', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const spec = sh('echo "$WORD"', { env: { WORD: 'given' } });
    const session = supervisor.open('a', spec);
    spec.env.WORD = 'changed';
    spec.args[1] = 'echo changed';
    await session.ended();
    await session.restart();
    await session.ended();
    assert.equal(log.text(), 'given\r\ngiven\r\n');
  });

  test("the command is looked up in the child's own PATH, past what cannot be run", async (t) => {
    const [folder, plain] = [tempDir(), dirname(tempFile('seq', '', 0o644))];
    mkdirSync(join(folder, 'seq'));
    const own = dirname(tempFile('seq', '#!/bin/sh\necho own\n'));
    assert.equal(await outputOf(t, { command: 'seq', env: { PATH: `${folder}:${plain}:${own}:/usr/bin` } }), 'own\n');
    await assert.rejects(outputOf(t, { command: 'seq', env: { PATH: tempDir() } }), { code: 'ENOENT' });
  });

  test('a relative command is found from cwd, which may hold spaces and accents', async (t) => {
    const cwd = join(tempDir(), 'mes données');
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'run é.sh'), '#!/bin/sh\npwd\n', { mode: 0o755 });
    assert.equal(await outputOf(t, { command: './run é.sh', cwd }), `${cwd}\n`);
  });

  test("the default cwd is the host's", async (t) => {
    assert.equal(await outputOf(t, { command: 'pwd', args: ['-P'] }), `${process.cwd()}\n`);
  });

  test('arguments arrive exactly, and no shell parses them', async (t) => {
    const args = ['', ' ', '$HOME', '*', '; true', '"\'\\', '-n', 'é🙂', 'a\nb', 'x'.repeat(100_000)];
    assert.deepEqual((await outputOf(t, { command: 'printf', args: ['%s\\0', ...args] })).split('\0'), [...args, '']);
  });

  test("the default command is the user's shell", async (t) => {
    setEnv(t, { SHELL: tempFile('shell', '#!/bin/sh\necho my shell\n') });
    assert.equal(await outputOf(t, {}), 'my shell\n');
  });

  test('the program leads a session on its own controlling terminal, with IUTF8 on', async (t) => {
    const text = await outputOf(t, sh('cat /proc/$$/stat; stty -a </dev/tty', { raw: false }));
    const [pid, , , , group, session, , foreground] = text.split(' ');
    assert.deepEqual([group, session, foreground], [pid, pid, pid]);
    assert.match(text, /\siutf8/);
  });
});
