import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { inTime, isAlive, processInfo, record, root, sh, startProgram, tempDir, until } from '../support/index.mjs';
import { daemonsAt, ECHO, place, runCommand } from './support.mjs';

describe('the command', { concurrency: 4 }, () => {
  test('run starts one program, with its arguments as they are, where the command was run', async (t) => {
    const { command, connect, list } = place(t);
    const cwd = tempDir();
    const run = ['run', 'a b', '--cols', '200', '--', 'sh', '-c', 'echo "$1|$WHO|$(pwd)."; cat', 'sh', '$(é) --help'];
    assert.deepEqual(await command(run, { cwd, env: { WHO: 'me' } }), { code: 0, stdout: '', stderr: '' });
    const before = await list();
    const again = await command(['run', 'a b', '--', 'false']);
    assert.deepEqual([again.code, await list()], [0, before]);
    assert.match(again.stderr, /already running/);
    await (await connect()).get('a b').waitFor('.');
    assert.equal((await command(['text', 'a b'])).stdout, `$(é) --help|me|${cwd}.\n`);
  });

  test('ls prints a table in which no id drives the terminal, or JSON', async (t) => {
    const { command, connect } = place(t);
    const supervisor = await connect();
    const live = supervisor.open('agent', sh(String.raw`printf '\033]2;Fix it\007'; cat`, { metadata: { tab: 1 } }));
    const titled = once(live, 'pty-title');
    const { epoch, pid } = await live.started();
    const { id, ...ending } = await supervisor.open('b\x1b[2J', sh('exit 3')).ended();
    await titled;
    const rows = (await command(['ls'])).stdout.trimEnd().split('\n');
    assert.deepEqual(
      rows.map((row) => row.split(/ {2,}/)),
      [
        ['ID', 'STATE', 'PID', 'EPOCH', 'SIZE', 'TITLE'],
        ['agent', 'running', `${pid}`, `${epoch}`, '80x24', 'Fix it'],
        [String.raw`b\u{1b}[2J`, 'ended (exit 3)', '-', `${ending.epoch}`, '80x24'],
      ],
    );
    const size = { cols: 80, rows: 24 };
    assert.deepEqual(JSON.parse((await command(['ls', '--json'])).stdout), [
      { id: 'agent', state: 'running', epoch, pid, ...size, title: 'Fix it', metadata: { tab: 1 }, ending: null },
      { id, state: 'ended', epoch: ending.epoch, pid: null, ...size, title: '', metadata: null, ending },
    ]);
  });

  test('send types its text or its input as it is, and with --submit pastes and presses Enter', async (t) => {
    const { command, connect } = place(t);
    const session = (await connect()).open('a', sh(String.raw`printf '\033[?2004h>'; exec cat`, { raw: true }));
    await session.waitFor('>');
    const log = record(session);
    await command(['send', 'a', '-n é\\n']);
    await command(['send', 'a'], { input: Buffer.from([0, 10, 255]) });
    await command(['send', 'a', '--submit', 'one\ntwo']);
    await log.output('201~\r');
    const expected = [Buffer.from('-n é\\n'), Buffer.from([0, 10, 255]), Buffer.from('\x1b[200~one\rtwo\x1b[201~\r')];
    assert.deepEqual(log.bytes(), Buffer.concat(expected));
  });

  test('text prints the screen, and the scrollback if asked', async (t) => {
    const { command } = place(t);
    await command(['run', 'a', '--rows', '3', '--wait', '--', 'seq', '5']);
    assert.equal((await command(['text', 'a'])).stdout, '4\n5\n');
    assert.equal((await command(['text', 'a', '--scrollback'])).stdout, '1\n2\n3\n4\n5\n');
  });

  test('restart, stop and close return once they are done', async (t) => {
    const { command, connect, list } = place(t);
    const session = (await connect()).open('a', ECHO);
    const log = record(session);
    const first = processInfo((await session.started()).pid);
    assert.equal((await command(['restart', 'a', '--resume'])).code, 0);
    const second = processInfo((await list())[0].pid);
    assert.deepEqual([isAlive(first), isAlive(second)], [false, true]);
    assert.equal((await log.nth(2, 'pty-started')).mode, 'resume');
    assert.deepEqual([(await command(['stop', 'a'])).code, isAlive(second)], [0, false]);
    assert.equal((await command(['send', 'a', 'lost'])).code, 1);
    assert.deepEqual([(await command(['close', 'a'])).code, await list()], [0, []]);
  });

  test('shutdown ends every session and the daemon, and clients get proper exits', async (t) => {
    const { socket, command, connect } = place(t);
    const supervisor = await connect();
    const [log, lost] = [record(supervisor), once(supervisor, 'daemon-lost')];
    const session = supervisor.open('a', sh("trap '' HUP TERM; echo ready; sleep 60", { graceMs: 300 }));
    await log.output('ready');
    const worker = processInfo(session.pid);
    assert.equal((await command(['shutdown'])).code, 0);
    assert.deepEqual([isAlive(worker), existsSync(socket)], [false, false]);
    assert.equal((await inTime(lost, 'the loss'))[0].error.code, 'ERR_DAEMON_SHUT_DOWN');
    assert.deepEqual(
      log.all('pty-exit').map(({ cause }) => cause),
      ['stopped'],
    );
    await until(() => daemonsAt(socket).length === 0);
  });

  test('only run starts a daemon', async (t) => {
    const { socket, command, list } = place(t);
    assert.deepEqual(await list(), []);
    const codes = [
      [0, 'shutdown'],
      [3, 'text', 'a'],
      [2, 'run', 'a', '--cols', '0'],
      [2, 'run', 'a', '--attach'],
    ];
    for (const [code, ...args] of codes) assert.equal((await command(args)).code, code, args.join(' '));
    assert.equal(existsSync(socket), false);
  });

  test('the exit code tells what happened, and so does a message', async (t) => {
    const { command, connect } = place(t);
    (await connect()).open('blind', { ...ECHO, screen: false });
    const cases = [
      [7, /^$/, 'run', 'a', '--wait', '--', 'sh', '-c', 'exit 7'],
      [137, /^$/, 'run', 'a', '--wait', '--', 'sh', '-c', 'kill -KILL $$'],
      [127, /no-such-program/, 'run', 'a', '--', 'no-such-program'],
      [127, /no-such-program/, 'restart', 'a'],
      [126, /package\.json/, 'run', 'a', '--', join(root, 'package.json')],
      [1, /no screen/, 'text', 'blind'],
      [1, /A daemon runs at/, 'daemon'],
      [2, /needs a terminal/, 'attach', 'a'],
      [2, /ctrl-/, 'attach', 'a', '--detach-key', 'F1'],
      [2, /must not be empty/, 'stop', ''],
      [2, /either a name or a socket/, 'ls', '--name', 'other'],
      ...['text', 'restart', 'stop', 'close'].map((action) => [3, /no session "b"/, action, 'b']),
    ];
    for (const [expected, message, ...args] of cases) {
      const { code, stderr } = await command(args);
      assert.deepEqual([code, message.test(stderr)], [expected, true], `${args.join(' ')}: ${stderr}`);
    }
  });

  test("the package's bin hands arguments, output and the exit code through", async (t) => {
    const { socket } = place(t);
    const { bin, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
    const shim = (...args) => startProgram(t, process.execPath, [join(root, bin.ptyvisor), ...args]);
    await shim('--version').output(new RegExp(`^ptyvisor ${version}\n`));
    const { code } = await shim('--socket', socket, 'run', 'a', '--wait', '--', 'sh', '-c', 'exit 9').exit();
    assert.equal(code, 9);
  });

  test('the manual lists every action of the help', async (t) => {
    const help = (await runCommand(t, ['--help'])).stdout;
    const actions = [...help.match(/Commands:\n(.*?)\n {2}help/s)[1].matchAll(/^ {2}(\w+)/gm)].map(([, name]) => name);
    const manual = readFileSync(join(root, 'docs', 'daemon.md'), 'utf8');
    assert.deepEqual(
      [...manual.matchAll(/^\| `([a-z]+)(?: [^`]*)?` +\| [A-Z]/gm)].map(([, name]) => name),
      actions,
    );
  });

  test("the manual's example finds its session again, and its commands work", async (t) => {
    const env = { PTYVISOR_SOCKET_DIR: tempDir(), SHELL: '/bin/sh' };
    place(t, join(env.PTYVISOR_SOCKET_DIR, 'my-app.sock'));
    const manual = readFileSync(join(root, 'docs', 'daemon.md'), 'utf8');
    const example = async (language, program, args) => {
      const code = manual.match(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms'))[1];
      const run = startProgram(t, program, args(code), { cwd: root, env });
      assert.equal((await run.exit()).code, 0, run.stderr);
      return run.stdout;
    };
    const script = () => example('js', process.execPath, (code) => ['--input-type=module', '-e', code]);
    const [, pid] = (await script()).match(/^found \[\]\nrunning as (\d+)\n$/);
    assert.equal(await script(), `found [ 'Fix the tests' ]\nrunning as ${pid}\n`);
    const npx = `npx() { shift; native/ptyvisor "$@"; }\n`;
    assert.match(await example('sh', 'sh', (code) => ['-ec', npx + code]), new RegExp(`^agent +running +${pid}`, 'm'));
  });
});
