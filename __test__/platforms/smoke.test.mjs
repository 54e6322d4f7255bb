// What must hold on every system. It needs only Node: no shell and no /proc.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Supervisor } from 'ptyvisor';
import nodePty from 'ptyvisor/node-pty';
import { root, tempDir, tempFile } from '../support/files.mjs';
import { superviseAndRecord } from '../support/supervisor.mjs';
import { block, inTime } from '../support/waiting.mjs';

const WINDOWS = process.platform === 'win32';
const WINE = Boolean(process.env.PTYVISOR_TEST_WINE);
/** An emulated Node cannot start itself. */
const NODE = process.env.PTYVISOR_TEST_NODE ?? process.execPath;
const PROGRAM = fileURLToPath(new URL('program.cjs', import.meta.url));
const AWKWARD = ['', 'a b', 'é☃', '"', 'a\\"b\\', '" & echo no & "', '%OS%', '100%', '!OS!', '^', 'a|b>c', '$HOME'];

const role = (args, spec = {}) => ({ command: NODE, args: [PROGRAM, ...args.map(String)], ...spec });
const notUnderWine = (reason) => ({ skip: WINE && `wine ${reason}` });
const NO_POLITE_END = notUnderWine("ends a closed console's processes without telling them");
const windowsTest = WINDOWS ? test : () => {};

async function open(t, spec) {
  const { supervisor, log } = await superviseAndRecord(t);
  return { session: supervisor.open('smoke', spec), log, exit: () => log.event('pty-exit') };
}

async function reportOf(t, spec) {
  const file = join(tempDir(), 'report');
  const { session, log } = await open(t, { ...spec, env: { ...spec.env, REPORT: file } });
  assert.equal((await inTime(session.ended(), 'the report')).exitCode, 0, log.text());
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** No event says that every buffer on the way is full, so this waits for the output to stop. */
async function stalledFlood(t) {
  const opened = await open(t, role(['flood'], { raw: true, graceMs: 200 }));
  await inTime(once(opened.session.stream(), 'readable'), 'the flood');
  for (let seen; seen !== opened.log.events.length; await sleep(300)) seen = opened.log.events.length;
  return opened;
}

/** An orphan holds a connection for as long as it lives, which tells its fate without any pid. */
async function watchForOrphan(t) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  const connected = once(server, 'connection').then(([socket]) => {
    t.after(() => socket.destroy());
    const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
    const answered = new Promise((resolve) => socket.on('data', resolve));
    return {
      gone: () => inTime(closed, 'the end of the orphan'),
      answers: () => socket.write('?') && Promise.race([answered.then(() => true), closed.then(() => false)]),
    };
  });
  return { port: server.address().port, orphan: () => inTime(connected, 'the orphan') };
}

/** Runs `source` in a new Node process, with `spec` defined. */
function startHost(t, spec, source) {
  const args = ['--eval', `const spec = ${JSON.stringify(spec)}; ${source}`];
  const host = spawn(process.env.PTYVISOR_TEST_HOST ?? process.execPath, args, {
    cwd: root,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  t.after(() => host.kill('SIGKILL'));
  return host;
}

test('a program runs on a terminal of the size asked for, and its exit code comes back', async (t) => {
  const { session, exit } = await open(t, role(['exit', 7], { cols: 91, rows: 17 }));
  assert.ok((await session.started()).pid > 0);
  const { exitCode, signal, cause, survivors } = await exit();
  assert.deepEqual([exitCode, signal, cause, survivors], [7, null, 'exited', []]);
  assert.match(await session.text(), /terminal:true size:91x17 héllo/);
});

test('all output comes before the exit, to a slow listener too', async (t) => {
  const { session, exit } = await open(t, role(['count', 500]));
  session.on('pty-data', () => block(5));
  await exit();
  const lines = Array.from({ length: 500 }, (_, index) => `<${index + 1}>`);
  assert.deepEqual((await session.text({ scrollback: true })).match(/<\d+>/g), lines);
});

test('input arrives', async (t) => {
  const { session } = await open(t, role(['echo']));
  await session.waitFor('ready');
  session.write('ping\r');
  assert.equal(await session.waitFor(/got:.*:/), 'got:ping:');
});

test('a resize arrives', notUnderWine('cannot resize a pseudoconsole'), async (t) => {
  const { session } = await open(t, role(['size']));
  await session.waitFor('ready');
  session.resize(101, 31);
  assert.equal(await session.waitFor(/size:101x31:/), 'size:101x31:');
});

test('a raw session carries every byte both ways', async (t) => {
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => (index * 7 + (index >> 8)) & 0xff));
  const spec = role(['copy', bytes.length], { raw: true, screen: false });
  const { session, log, exit } = await open(t, spec);
  session.write(bytes);
  assert.equal((await exit()).exitCode, 0);
  assert.ok(log.bytes().equals(bytes), `${log.bytes().length} bytes came back`);
});

test('arguments, cwd and variables arrive exactly', async (t) => {
  const cwd = join(tempDir(), 'é and space');
  mkdirSync(cwd);
  const report = await reportOf(t, role(['report', ...AWKWARD, 'a\nb'], { cwd, env: { SMOKE: 'é "x" %y%' } }));
  assert.deepEqual([report.args, report.cwd, report.env.SMOKE], [[...AWKWARD, 'a\nb'], cwd, 'é "x" %y%']);
});

windowsTest("a .cmd shim is found in the child's PATH, and hands on its arguments as text", async (t) => {
  const folder = join(tempDir(), 'npm (x86) é');
  mkdirSync(folder);
  writeFileSync(join(folder, 'agent'), '#!/bin/sh\n');
  writeFileSync(join(folder, 'agent.cmd'), '@"%NODE%" "%PROGRAM%" report %*\r\n');
  const env = { pAtH: folder, NODE, PROGRAM };
  // Wine's cmd, unlike that of Windows, expands a line again and again.
  const args = AWKWARD.filter((arg) => !(WINE && arg.includes('%')));
  assert.deepEqual((await reportOf(t, { command: 'agent', args, env })).args, args);

  const { session } = await open(t, { command: 'agent', args: ['one\ntwo'], env });
  await assert.rejects(session.started(), { code: 'EINVAL', message: /args\[0\]/ });
});

windowsTest("a PATH that is given beside the host's Path wins", async (t) => {
  const { env } = await reportOf(t, role(['report'], { env: { Path: 'C:\\host', PATH: 'C:\\given' } }));
  assert.deepEqual([env.PATH, env.Path], ['C:\\given', undefined]);
});

test('a failed start names its cause', async (t) => {
  const [missing, text] = [join(tempDir(), 'missing'), tempFile('text.exe', 'No program. '.repeat(20))];
  for (const [spec, code, path] of [
    [{ command: 'ptyvisor-no-such-command' }, 'ENOENT', 'ptyvisor-no-such-command'],
    [{ command: missing }, 'ENOENT', missing],
    [{ command: text }, 'ENOEXEC', text],
    [role(['exit', 0], { cwd: missing }), 'ENOENT', missing],
    [role(['exit', 0], { cwd: text }), 'ENOTDIR', text],
  ]) {
    const { session } = await open(t, spec);
    await assert.rejects(session.started(), { code, path });
  }
});

test('SIGINT interrupts', notUnderWine('closes a pseudoconsole on Ctrl-C'), async (t) => {
  const { session, exit } = await open(t, role(['interrupt']));
  await session.waitFor('ready');
  session.signal('SIGINT');
  assert.equal((await exit()).exitCode, 9);
});

test('SIGKILL is reported as a signal', async (t) => {
  const { session, exit } = await open(t, role(['stubborn']));
  await session.waitFor('ready');
  session.signal('SIGKILL');
  const { exitCode, signal } = await exit();
  assert.deepEqual([exitCode, signal], [null, 'SIGKILL']);
});

test('a program gets to save when it is stopped', NO_POLITE_END, async (t) => {
  const file = join(tempDir(), 'state');
  const { session, exit } = await open(t, role(['save', file], { graceMs: 30_000 }));
  await session.waitFor('ready');
  await session.stop();
  assert.deepEqual([existsSync(file), (await exit()).cause], [true, 'stopped']);
});

test('a program that will not end is killed', NO_POLITE_END, async (t) => {
  const { session, exit } = await open(t, role(['stubborn'], { graceMs: 200 }));
  await session.waitFor('ready');
  await session.stop();
  const { exitCode, signal, survivors } = await exit();
  assert.deepEqual([exitCode, signal, survivors], [null, 'SIGKILL', []]);
});

test('a flood that nobody reads can be stopped', async (t) => {
  const { session, exit } = await stalledFlood(t);
  await inTime(session.stop(), 'the stop');
  assert.deepEqual((await exit()).survivors, []);
});

test('a program that is killed while nobody reads it has its exit reported', async (t) => {
  const { session, exit } = await stalledFlood(t);
  session.signal('SIGKILL');
  assert.equal((await exit()).signal, 'SIGKILL');
});

test('an orphan ends with its session', async (t) => {
  const { port, orphan } = await watchForOrphan(t);
  const { session, exit } = await open(t, role(['abandon', port], { graceMs: 200 }));
  const { gone } = await orphan();
  session.write('\r');
  const { exitCode, survivors } = await exit();
  assert.deepEqual([exitCode, survivors], [0, []]);
  await gone();
});

test("descendants: 'keep' spares an orphan", async (t) => {
  const { port, orphan } = await watchForOrphan(t);
  const { session } = await open(t, role(['abandon', port], { graceMs: 200, descendants: 'keep' }));
  const { answers } = await orphan();
  await session.stop();
  assert.equal(await answers(), true);
});

test('an orphan ends when the host is killed', async (t) => {
  const { port, orphan } = await watchForOrphan(t);
  const spec = role(['abandon', port], { graceMs: 200 });
  const host = startHost(t, spec, "new (require('ptyvisor').Supervisor)().open('a', spec)");
  const { gone } = await orphan();
  host.kill('SIGKILL');
  await gone();
});

test('the host outlives the only thread that loaded the addon, and the session does not', async (t) => {
  const { port, orphan } = await watchForOrphan(t);
  const source = `
    const { Worker } = require('node:worker_threads');
    const open = "new (require('ptyvisor').Supervisor)().open('a', require('node:worker_threads').workerData)";
    const worker = new Worker(open, { eval: true, workerData: spec });
    process.on('message', (order) => (order === 'terminate' ? worker.terminate() : process.exit(5)));`;
  const host = startHost(t, role(['abandon', port], { graceMs: 200 }), source);
  const exited = once(host, 'exit');
  const { gone } = await orphan();
  host.send('terminate');
  await gone();
  host.send('exit', () => {});
  assert.deepEqual(await inTime(exited, 'the host'), [5, null]);
});

test("a daemon's session is there for the next client", async (t) => {
  const socket = join(tempDir(), 'daemon.sock');
  const first = await Supervisor.connect({ socket });
  const { pid } = await first.open('smoke', role(['echo'])).started();
  await first.detach();

  const second = await Supervisor.connect({ socket });
  t.after(() => inTime(second.close(), 'the supervisor to close'));
  const session = second.get('smoke');
  assert.equal(session.pid, pid);
  await session.waitFor('ready');
  session.write('again\r');
  assert.equal(await session.waitFor(/got:.*:/), 'got:again:');
});

test('ptyvisor/node-pty runs a program', async () => {
  const pty = nodePty.spawn(NODE, [PROGRAM, 'exit', '3'], { cols: 91, rows: 17 });
  assert.ok(pty.pid > 0);
  let output = '';
  pty.onData((text) => (output += text));
  const { exitCode } = await inTime(new Promise((resolve) => pty.onExit(resolve)), 'the exit');
  assert.deepEqual([exitCode, /size:(\d+x\d+)/.exec(output)?.[1]], [3, '91x17']);
});

windowsTest("ptyvisor/node-pty looks in the host's PATH, and a kill is no success", async (t) => {
  const { PATH } = process.env;
  process.env.PATH = dirname(NODE);
  t.after(() => (process.env.PATH = PATH));
  const pty = nodePty.spawn(basename(NODE), [PROGRAM, 'stubborn'], { env: {} });
  pty.kill();
  assert.equal((await inTime(new Promise((resolve) => pty.onExit(resolve)), 'the exit')).exitCode, 1);
});
