import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { isatty } from 'node:tty';
import { spawn as spawnOfRoot } from 'ptyvisor';
import { createTerminal, fork, spawn } from 'ptyvisor/node-pty';
import { footprint, gone, isAlive, own, processInfo, root, signalOwn } from '../support/index.mjs';
import { startHost, startProgram, tempDir, tempFile, until } from '../support/index.mjs';
import { importSource, outputOf, watchScript, watchSpawn } from './support.mjs';

const { SIGHUP, SIGIO, SIGKILL, SIGTERM } = constants.signals;

async function environmentOf(t, options) {
  const { exit, text } = watchSpawn(t, '/usr/bin/env', [], options);
  await exit();
  return text().split('\r\n').slice(0, -1).sort();
}

test('the root entry has the same spawn, for an npm alias', () => {
  for (const alias of [spawnOfRoot, fork, createTerminal]) assert.equal(alias, spawn);
  assert.equal(createRequire(import.meta.url)('ptyvisor/node-pty').spawn, spawn);
});

test('the pid, the device and the size are known at once', async (t) => {
  const { pty, exit, text } = watchScript(t, 'read go; echo $$ $(tty) $(stty size)', { cols: 100, rows: 30 });
  const known = `${pty.pid} ${pty.ptsName} ${pty.rows} ${pty.cols}`;
  assert.ok(isatty(pty.fd));
  pty.write('\r');
  assert.deepEqual(await exit(), { exitCode: 0, signal: 0 });
  assert.equal(text(), `\r\n${known}\r\n`);
  assert.match(known, / 30 100$/);
  assert.equal(pty.fd, -1);
});

test('with no arguments it runs sh at 80 by 24', async (t) => {
  const { pty, exit, shows } = watchSpawn(t);
  pty.write('stty size; exit 7\r');
  await shows('24 80');
  assert.deepEqual(await exit(), { exitCode: 7, signal: 0 });
});

test('env replaces the environment, and gains only TERM and PWD', async (t) => {
  const cwd = tempDir();
  const env = { A: 'ä b', NUMBER: 1, UNSET: undefined, TMUX: 'kept' };
  assert.deepEqual(await environmentOf(t, { cwd, env }), [
    'A=ä b',
    'NUMBER=1',
    `PWD=${cwd}`,
    'TERM=xterm',
    'TMUX=kept',
  ]);
  assert.ok((await environmentOf(t, { env: { TERM: 'vt100' } })).includes('TERM=vt100'));
  assert.ok((await environmentOf(t, { env: { TERM: 'vt100' }, name: 'ansi' })).includes('TERM=ansi'));
});

test("this process's environment is inherited without what describes its own terminal", async (t) => {
  const added = { STY: 'screen', COLUMNS: '9', ELECTRON_KEPT: 'yes' };
  Object.assign(process.env, added);
  t.after(() => Object.keys(added).forEach((name) => delete process.env[name]));
  for (const options of [{}, { env: process.env }]) {
    const inherited = (await environmentOf(t, options)).filter((line) => line.split('=')[0] in added);
    assert.deepEqual(inherited, ['ELECTRON_KEPT=yes']);
  }
});

test('uid and gid are taken, and no other group is kept', async (t) => {
  const { exit, text } = watchScript(t, 'id -u; id -G', { uid: 65534, gid: 65533, cwd: '/' });
  const { exitCode } = await exit();
  if (process.getuid() === 0) assert.deepEqual([exitCode, text()], [0, '65534\r\n65533\r\n']);
  else assert.deepEqual([exitCode, /not permitted/.test(text())], [1, true]);
  assert.equal(await outputOf(t, 'id -u', { uid: -1, gid: -1 }), `${process.getuid()}\r\n`);
});

test('a failed start is a process that names the culprit and exits with 1', async (t) => {
  const cases = [
    ['no-such-%s-$(command)', {}],
    [tempFile('not executable', '', 0o644), {}],
    ['echo', { cwd: join(tempDir(), 'nowhere') }],
  ];
  for (const [file, options] of cases) {
    const { pty, exit, text } = watchSpawn(t, file, [], options);
    assert.ok(pty.pid > 1);
    assert.deepEqual(await exit(), { exitCode: 1, signal: 0 });
    assert.ok(text().includes(options.cwd ?? file), text());
  }
});

test('spawn throws when the system can give no process, and Node then exits', async (t) => {
  const host = startHost(
    t,
    async ({ spawn }) => {
      const { openSync } = await import('node:fs');
      await new Promise((resolve) => spawn('true').onExit(resolve));
      void process.stdout;
      for (const exhaust of [() => openSync('/dev/null'), () => spawn('cat')]) {
        try {
          for (;;) exhaust();
        } catch (error) {
          if (!error.syscall) return error.code;
        }
      }
    },
    { via: ['prlimit', '--nofile=128'] },
  );
  assert.equal(await host.report(), 'EMFILE');
});

test('a script with no #! line is run by sh', async (t) => {
  const { exit, text } = watchSpawn(t, tempFile('plain script', 'echo "$1"'), ['a b']);
  assert.equal((await exit()).exitCode, 0);
  assert.equal(text(), 'a b\r\n');
});

test('a wrong argument throws, and names itself', () => {
  const cases = [
    ['args', 'a b', {}],
    ['args', ['a\0b'], {}],
    ['options', [], 'none'],
    ['cols', [], { cols: -1 }],
    ['rows', [], { rows: Infinity }],
    ['cols', [], { cols: '80' }],
    ['cwd', [], { cwd: 1 }],
    ['env', [], { env: 'A=1' }],
    ['name', [], { name: {} }],
    ['uid', [], { uid: 'root' }],
    ['encoding', [], { encoding: 'klingon' }],
  ];
  for (const [field, args, options] of cases) {
    assert.throws(() => spawn('true', args, options), {
      code: /^ERR_/,
      message: new RegExp(`^Invalid "[^"]*${field}`),
    });
  }
});

test('process names the program in the foreground', async (t) => {
  const { pty, exit } = watchSpawn(t, 'bash', ['--norc']);
  assert.equal(pty.process, 'bash');
  pty.write('cat\r');
  await until(() => pty.process === 'cat');
  pty.write('\x04');
  await until(() => pty.process === 'bash');
  // Not a hang-up, which bash can sleep through if it comes just as the prompt is drawn.
  pty.kill('SIGKILL');
  await exit();
  assert.equal(pty.process, 'bash');
});

test('kill sends SIGHUP, or the signal given, even in the tick of the spawn', async (t) => {
  for (const [given, signal] of [
    [undefined, SIGHUP],
    ['SIGKILL', SIGKILL],
    [SIGTERM, SIGTERM],
    ['SIGPOLL', SIGIO],
  ]) {
    const { pty, exit } = watchSpawn(t, 'cat');
    assert.throws(() => pty.kill('SIGNOPE'), /SIGNOPE/);
    pty.kill(given);
    assert.deepEqual(await exit(), { exitCode: 0, signal });
  }
});

test('on Windows no forced end looks like success, and exit codes are signed', async () => {
  const { toExit } = await importSource('signals.ts');
  for (const [exitCode, signal, expected] of [
    [0, null, 0],
    [0xc0000005, null, -1073741819],
    [null, 'SIGINT', -1073741510],
    [null, 'SIGHUP', -1073741510],
    [null, 'SIGKILL', 1],
    [null, null, 1],
  ]) {
    assert.deepEqual(toExit({ exitCode, signal }, true), { exitCode: expected });
  }
});

test('kill reaches only the process that was spawned, which may live on', async (t) => {
  const script = 'trap "echo hung up" HUP; sleep 1000 & echo "$!;"; while :; do wait; done';
  const { pty, shows, exit } = watchScript(t, script);
  const child = own(Number((await shows(/(\d+);/))[1]));
  pty.kill();
  await shows('hung up');
  assert.ok(isAlive(pty.pid) && isAlive(child));
  pty.kill('SIGKILL');
  await exit();
  await gone(child);
});

test('nohup survives the exit, and does not delay it', async (t) => {
  const { pty, shows, exit } = watchScript(t, 'nohup sleep 1000 >/dev/null 2>&1 & echo "$!;"; read line');
  const child = own(Number((await shows(/(\d+);/))[1]));
  t.after(() => signalOwn(child));
  await until(() => processInfo(child.pid).name === 'sleep');
  pty.kill();
  assert.equal((await exit()).signal, SIGHUP);
  assert.ok(isAlive(child));
});

test('destroy hangs up, lets a program save, and ends one that stays', async (t) => {
  const plain = watchSpawn(t, 'cat');
  const saver = watchScript(t, 'trap "echo unseen; exit 5" HUP; echo ready; while :; do sleep 0.05; done');
  const stubborn = watchScript(t, 'trap "" HUP; echo ready; exec sleep 1000');
  await Promise.all([saver.shows('ready\r\n'), stubborn.shows('ready\r\n')]);
  for (const { pty } of [plain, saver, stubborn]) pty.destroy();
  assert.deepEqual(await plain.exit(), { exitCode: 0, signal: SIGHUP });
  assert.deepEqual([(await saver.exit()).exitCode, saver.text()], [5, 'ready\r\n']);
  assert.deepEqual(await stubborn.exit(), { exitCode: 0, signal: SIGTERM });
});

test('resize takes a fraction and a huge width, and refuses what is no size', async (t) => {
  const { pty, shows } = watchScript(t, 'while read line; do stty size; done');
  pty.resize(100_000, 0.5);
  assert.deepEqual([pty.cols, pty.rows], [2000, 1]);
  pty.resize(9999, 40.7);
  for (const wrong of [0, -1, NaN, Infinity]) assert.throws(() => pty.resize(wrong, 10), RangeError);
  assert.deepEqual([pty.cols, pty.rows], [2000, 40]);
  pty.write('\r');
  await shows('40 2000');
});

test('calls on an exited terminal do nothing, to it or to its successor', async (t) => {
  const old = watchSpawn(t, 'true');
  await old.exit();
  const next = watchScript(t, 'read line; echo "$line" $(stty size)');
  old.pty.resize(11, 11);
  old.pty.write('stale\r');
  for (const call of ['kill', 'pause', 'resume', 'clear', 'destroy']) old.pty[call]();
  next.pty.write('new\r');
  assert.deepEqual([await next.exit(), next.text()], [{ exitCode: 0, signal: 0 }, 'new\r\nnew 24 80\r\n']);
});

test('no descriptor is inherited from another terminal, or left behind', async (t) => {
  await watchSpawn(t, 'true').exit();
  const before = footprint().descriptors;
  const others = Array.from({ length: 10 }, () => watchSpawn(t, 'cat'));
  assert.deepEqual((await outputOf(t, 'ls -1 /proc/$$/fd; :')).split('\r\n'), ['0', '1', '2', '']);
  for (const { pty } of others) pty.kill();
  await Promise.all(others.map(({ exit }) => exit()));
  await until(() => footprint().descriptors <= before);
});

test("the manual's example runs, and Node exits after it", async (t) => {
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync(join(root, 'docs', 'node-pty.md'), 'utf8'));
  const program = startProgram(t, process.execPath, ['--input-type=module', '--eval', example], { cwd: root });
  assert.equal((await program.exit()).code, 0);
  assert.match(program.stdout, /30 100\r\n.*exited with 0\n$/s);
});
