import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { descendantsOf, gone, isAlive, processInfo, sh, startHost, tempDir, until, which } from '../support/index.mjs';
import { answers, outcome, PARROT, remoteSuite, setUp, shownProcess, shows, written } from './support/places.mjs';

/** A host that opens `a`, prints the program's pid and stays. */
async function staying({ Supervisor, spec }) {
  console.log(await new Supervisor().open('a', spec).waitFor(/pid \d+\./, { timeoutMs: 60_000 }));
  await new Promise(() => {});
}

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1).join('\n');
const everything = async (session) => (await session.text({ scrollback: true })).trimEnd();

const pidOf = async (host) => Number((await host.output(/pid (\d+)/))[1]);

for (const place of ['tmux', 'ssh+tmux']) {
  describe(`a program in ${place}`, remoteSuite(), () => {
    test('outlives a host that is killed, and a new host finds it, its screen and its history', async (t) => {
      const { open, where } = await setUp(t, place);
      const host = startHost(t, staying, { input: { spec: sh(`seq 100; ${PARROT.args[1]}`, where) } });
      const program = processInfo(await pidOf(host));
      assert.ok(!descendantsOf(host.child.pid).some(({ pid }) => pid === program.pid));
      host.child.kill('SIGKILL');
      await host.exit();

      const session = open(sh('echo another'));
      assert.equal((await shownProcess(session)).pid, program.pid);
      assert.equal(await everything(session), `${numbers(100)}\npid ${program.pid}.`);
      await answers(session, program);
    });

    test('is joined at another size with no line lost or repeated, and still follows a resize', async (t) => {
      const { open } = await setUp(t, place);
      const spec = sh('seq 60; until read line && [ "$(stty size)" = "33 70" ]; do :; done');
      for (const rows of [24, 40, 10]) {
        const session = open({ ...spec, rows });
        await shows(session, '60');
        if (rows !== 24) assert.equal(await everything(session), numbers(60));
        await session.detach();
      }
      const session = open(spec);
      await shows(session, '60');
      session.resize(70, 33);
      await until(() => !session.write('\n'));
      assert.equal((await session.ended()).exitCode, 0);
    });

    test('leaves its whole output in the scrollback when it exits, though it came in a burst', async (t) => {
      const { open } = await setUp(t, place);
      const session = open(sh('read go; seq 3000', { screen: { scrollback: 5000 } }));
      session.write('go\n');
      await session.ended();
      assert.equal(await everything(session), `go\n${numbers(3000)}`);
    });

    test("that is resumed keeps its predecessor's lines", async (t) => {
      const { open } = await setUp(t, place);
      const session = open(sh('echo earlier', { resume: sh('read go; seq 100') }));
      await session.ended();
      await session.restart({ mode: 'resume' });
      session.write('go\n');
      await session.ended();
      assert.match(await everything(session), /^earlier\n[^]*\n100$/);
    });

    test('runs on after detach, and stop ends it after it is opened again', async (t) => {
      const { open, log, tmux } = await setUp(t, place);
      const program = await shownProcess(open(PARROT));
      await open(PARROT).detach();
      assert.deepEqual(outcome(log.all('pty-exit')[0]), [null, 'detached', 'none']);
      const session = open(PARROT);
      await answers(session, program);
      await session.stop();
      assert.ok(!isAlive(program));
      await assert.rejects(tmux('has-session'));
    });

    for (const call of ['stop', 'close']) {
      test(`is ended by ${call}, even before the session has joined it`, async (t) => {
        const { open } = await setUp(t, place);
        const program = await shownProcess(open(PARROT));
        await open(PARROT).detach();
        await open(PARROT)[call]();
        assert.ok(!isAlive(program));
      });
    }

    test("runs on after the supervisor's detach, which lets the host exit", async (t) => {
      const { open, where } = await setUp(t, place);
      const main = async ({ Supervisor, spec }) => {
        const supervisor = new Supervisor();
        const shown = await supervisor.open('a', spec).waitFor(/pid \d+\./, { timeoutMs: 60_000 });
        await supervisor.detach();
        return Number(/\d+/.exec(shown));
      };
      const pid = await startHost(t, main, { input: { spec: { ...PARROT, ...where } } }).report();
      await answers(open(PARROT), { pid });
    });

    test('leaves no tmux session behind when it exits', async (t) => {
      const { open, tmux } = await setUp(t, place);
      assert.equal((await open(sh('exit 0')).ended()).exitCode, 0);
      await assert.rejects(tmux('has-session'));
    });

    test('that ended while detached gives way to a new one', async (t) => {
      const { open, tmux } = await setUp(t, place);
      const FILE = join(tempDir(), 'go');
      const first = open(sh('echo ready; until [ -e "$FILE" ]; do sleep 0.05; done', { env: { FILE } }));
      await shows(first, 'ready');
      await first.detach();
      writeFileSync(FILE, '');
      await until(() => tmux('list-sessions', '-F', '#{@ptyvisor-ended}'));
      const session = open(PARROT);
      await answers(session, await shownProcess(session));
    });

    test('is never shared by ids that are alike', async (t) => {
      const { open } = await setUp(t, place);
      const ids = ['a.b', 'a:b', 'a_b', 'a', 'ab', 'A', '=a', '$0', 'é #{x};', 'é'.repeat(512)];
      const programs = await Promise.all(ids.map((id) => shownProcess(open(PARROT, id))));
      assert.equal(new Set(programs.map(({ pid }) => pid)).size, ids.length);
      await open(PARROT, 'a').close();
      assert.deepEqual(
        ids.filter((_, index) => !isAlive(programs[index])),
        ['a'],
      );
    });

    test('is started once when hosts race to open its id, and each hears of its exit', async (t) => {
      const { where } = await setUp(t, place);
      const FILE = join(tempDir(), 'starts');
      const spec = sh('echo $$ >>"$FILE"; echo "pid $$."; until [ -e "$FILE.go" ]; do sleep 0.05; done; exit 6', where);
      const main = async ({ Supervisor, spec }) => {
        console.log('loaded');
        await new Promise((resolve) => process.stdin.on('end', resolve).resume());
        const session = new Supervisor().open('a', spec);
        console.log(await session.waitFor(/pid \d+\./, { timeoutMs: 60_000 }));
        return (await session.ended()).exitCode;
      };
      const hosts = [1, 2, 3].map(() => startHost(t, main, { input: { spec: { ...spec, env: { FILE } } } }));
      await Promise.all(hosts.map((host) => host.output(/loaded/)));
      for (const host of hosts) host.child.stdin.end();
      const pids = await Promise.all(hosts.map(pidOf));
      assert.deepEqual(pids, Array(3).fill(Number(readFileSync(FILE, 'utf8'))));
      writeFileSync(`${FILE}.go`, '');
      assert.deepEqual(await Promise.all(hosts.map((host) => host.report())), [6, 6, 6]);
    });

    test("has the whole screen and every key, and leaves the server's own sessions and settings alone", async (t) => {
      const { open, tmux } = await setUp(t, place);
      const config = join(tempDir(), 'tmux.conf');
      writeFileSync(config, 'set -g prefix C-a\nset -g mouse on\nbind -n C-t new-window\nset -g remain-on-exit on\n');
      await tmux('-f', config, 'new-session', '-d', '-s', 'a', 'sleep 600');
      const queries = ['show -s', 'show -g', 'show -gw', 'show-environment -g', 'list-keys', 'list-buffers'];
      const state = () => Promise.all([...queries, 'list-panes -a'].map((query) => tmux(...query.split(' '))));
      const before = await state();

      const session = open(sh(`echo ready; head -c 4 | od -An -tx1; stty size; read line`, { raw: true }));
      await shows(session, 'ready');
      session.write('\x01\x02\x14d');
      await shows(session, '24 80');
      assert.deepEqual((await session.text()).trim().split(/\s*\n\s*/), ['ready', '01 02 14 64', '24 80']);
      await session.close();
      assert.deepEqual(await state(), before);
    });

    test('gets a character whose bytes are written far apart', async (t) => {
      const { open } = await setUp(t, place);
      const session = open(PARROT);
      await answers(session, await shownProcess(session));
      for (const byte of Buffer.from('端\n')) {
        session.write(Buffer.of(byte));
        // The pause is what is tested.
        await sleep(50);
      }
      assert.equal(await shows(session, /heard <(?!question).*>/), 'heard <端>');
    });

    test('gets Escape, and the keys that begin as a sequence does, exactly', async (t) => {
      const { open } = await setUp(t, place);
      const keys = ['\x1b', '\x1b\x1b', '\x1b[', '\x1bO', '\x1bP', '\x1b]', '\x1bb', '\x1b[A', 'a\x1b\x1b\x1b'];
      const script = keys.map((key) => `head -c ${key.length} | od -An -tx1 | tr -d ' \\n'; echo .`).join('; ');
      const session = open(sh(`echo ready; ${script}; read line`, { raw: true }));
      await shows(session, 'ready');
      for (const key of keys) {
        const heard = session.waitFor(/[0-9a-f]+\./, { from: 'now', timeoutMs: 60_000 });
        session.write(key);
        assert.equal(await heard, `${Buffer.from(key).toString('hex')}.`);
      }
    });

    test('sets the title of its session', async (t) => {
      const { open, log } = await setUp(t, place);
      open(sh(String.raw`printf '\033]2;at work\007'; read line`));
      await log.event('pty-title', { title: 'at work' });
    });

    test('is gone, with its fate unknown, when the server is killed', async (t) => {
      const { open, tmux } = await setUp(t, place);
      const session = open(sh(`trap '' HUP; echo "pid $$."; sleep 600`, { restart: 'always' }));
      const program = await shownProcess(session);
      await tmux('kill-server');
      assert.deepEqual(outcome(await session.ended()), [null, 'exited', 'none']);
      await gone(program);
    });
  });
}

describe('a program in tmux behind a slow link', remoteSuite(), () => {
  /** A `ProxyCommand` that sends a kilobyte every 5 ms. */
  async function trickle(host, port) {
    const socket = (await import('node:net')).connect(port, host).setNoDelay();
    socket.pipe(process.stdout);
    for await (const chunk of process.stdin) {
      for (let at = 0; at < chunk.length; at += 1024) {
        socket.write(chunk.subarray(at, at + 1024));
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
    }
    socket.end();
  }

  test('gets every character of a long input', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh+tmux');
    const [proxy, file] = [sshd.file('trickle.mjs'), sshd.file('input')];
    writeFileSync(proxy, `await (${trickle})(...process.argv.slice(2));`);
    const ssh = { ...sshd.ssh, options: { ProxyCommand: `'${process.execPath}' '${proxy}' %h %p` } };
    const session = open(sh('head -n 1000 >"$FILE"', { env: { FILE: file }, ssh }));
    const text = `${'端'.repeat(100)}\n`.repeat(1000);
    session.write(text);
    assert.equal((await session.ended()).exitCode, 0);
    assert.equal(readFileSync(file, 'utf8').length, text.length);
  });
});

describe('a program in tmux behind a lost link', remoteSuite(), () => {
  const restart = { when: 'on-failure', delayMs: 20, attempts: 20 };

  test('is joined again under the policy', async (t) => {
    const { open, sshd, log } = await setUp(t, 'ssh+tmux');
    const session = open({ ...PARROT, restart });
    const program = await shownProcess(session);
    sshd.cut();
    await log.nth(2, 'pty-started');
    await answers(session, program);
    assert.deepEqual(log.all('pty-exit').map(outcome), [[null, 'disconnected', 'start']]);
  });

  test('shows what it printed meanwhile, and nothing twice', async (t) => {
    const { open, sshd, log } = await setUp(t, 'ssh+tmux');
    const script = 'seq 50; until [ -e go ]; do sleep 0.05; done; seq 51 200; echo >done; read line';
    const session = open(sh(script, { restart }));
    await shows(session, '50');
    await sshd.down();
    await log.event('pty-exit');
    writeFileSync(join(sshd.home, 'go'), '');
    await written(join(sshd.home, 'done'));
    await sshd.up();
    await shows(session, '200');
    assert.equal(await everything(session), numbers(200));

    const { epoch } = session;
    sshd.cut();
    await until(() => session.epoch > epoch);
    await shows(session, '200');
    assert.equal(await everything(session), numbers(200));
  });

  test('that exits meanwhile is reported with its code and last screen, and not started again', async (t) => {
    const { open, sshd, log } = await setUp(t, 'ssh+tmux');
    const script = 'echo "pid $$."; until [ -e go ]; do sleep 0.05; done; echo last words; exit 9';
    const session = open(sh(script, { restart }));
    const program = await shownProcess(session);
    await sshd.down();
    await log.event('pty-exit');
    writeFileSync(join(sshd.home, 'go'), '');
    await gone(program);
    await sshd.up();
    assert.deepEqual(outcome(await session.ended()), [9, 'exited', 'none']);
    assert.match(await session.text(), /last words/);
  });

  for (const call of ['stop', 'restart']) {
    test(`is ended by ${call}`, async (t) => {
      const { open, sshd } = await setUp(t, 'ssh+tmux');
      const session = open(PARROT);
      const program = await shownProcess(session);
      sshd.cut();
      assert.equal((await session.ended()).cause, 'disconnected');
      await session[call]();
      assert.ok(!isAlive(program));
    });
  }
});

describe('what is missing', remoteSuite(), () => {
  /** A folder for the PATH with nothing in it but these programs. */
  function only(...programs) {
    const folder = tempDir();
    for (const program of programs) symlinkSync(which(program), join(folder, program));
    return folder;
  }
  const TOOLS = ['sh', 'stty', 'head'];
  const failure = ({ Supervisor, spec }) =>
    new Supervisor()
      .open('a', spec)
      .ended()
      .catch(({ code, path, message }) => ({ code, path, named: message.includes(path) }));

  for (const program of ['ssh', 'tmux']) {
    for (const tools of [[], TOOLS]) {
      test(`${program} missing here, beside [${tools}], is a pty-failed that names it`, async (t) => {
        const { where } = await setUp(t, program);
        const host = startHost(t, failure, { input: { spec: where }, env: { PATH: only(...tools) } });
        assert.deepEqual(await host.report(), { code: 'ENOENT', path: program, named: true });
      });
    }
  }

  test('tmux missing on the ssh host is a pty-failed that names it', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh+tmux');
    writeFileSync(join(sshd.home, '.bash_profile'), `PATH=${only(...TOOLS)}`);
    await assert.rejects(open(PARROT).ended(), { code: 'ENOENT', path: 'tmux', message: /tmux .* on box/ });
  });

  test("stop gets through although the host's working directory has gone", async (t) => {
    const { where } = await setUp(t, 'tmux');
    const folder = join(tempDir(), 'brief');
    mkdirSync(folder);
    const main = async ({ Supervisor, spec, folder }) => {
      process.chdir(folder);
      const session = new Supervisor().open('a', spec);
      console.log(await session.waitFor(/pid \d+\./, { timeoutMs: 60_000 }));
      await new Promise((resolve) => process.stdin.on('end', resolve).resume());
      await session.stop();
      return (await session.ended()).signal;
    };
    const host = startHost(t, main, { input: { spec: { ...PARROT, ...where }, folder } });
    await pidOf(host);
    rmdirSync(folder);
    host.child.stdin.end();
    assert.equal(await host.report(), 'SIGTERM');
  });
});
