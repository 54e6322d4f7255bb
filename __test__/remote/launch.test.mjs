import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { isAlive, sh, supervise, tempDir, tempFile, which } from '../support/index.mjs';
import { arrival, awkwardLaunch } from './support/launches.mjs';
import { PARROT, remoteSuite, setUp, shownProcess, shows } from './support/places.mjs';

/** Each login shell's profile, and how it reads all its input and adds `~/bin` to the PATH. */
const PROFILES = {
  bash: ['.bash_profile', 'cat; PATH=$HOME/bin:$PATH'],
  dash: ['.profile', 'cat; PATH=$HOME/bin:$PATH'],
  zsh: ['.zprofile', 'cat; PATH=$HOME/bin:$PATH'],
  fish: ['.config/fish/config.fish', 'status is-login; and cat; and set -x PATH $HOME/bin $PATH'],
};

function install(home, name, content) {
  mkdirSync(dirname(join(home, name)), { recursive: true });
  writeFileSync(join(home, name), content, { mode: 0o755 });
}

async function assertArrivesExactly(open) {
  const launch = awkwardLaunch();
  const { args, cwd, env } = await arrival(open, launch);
  assert.deepEqual([args, cwd], [launch.args, launch.cwd]);
  for (const [name, value] of Object.entries(launch.env)) assert.equal(env[name], value, name);
  assert.deepEqual(
    Object.keys(env).filter((name) => /^(pv_\d|PTYVISOR_BOOT|TMUX$|TMUX_PANE)/.test(name)),
    [],
  );
}

function commandLines() {
  return readdirSync('/proc').map((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  });
}

describe('what reaches a remote program', remoteSuite(...Object.keys(PROFILES)), () => {
  test('in tmux, arguments, cwd and env arrive exactly', async (t) => {
    await assertArrivesExactly((await setUp(t, 'tmux')).open);
  });

  for (const [shell, [profile, extendPath]] of Object.entries(PROFILES)) {
    for (const place of ['ssh', 'ssh+tmux']) {
      test(`over ${place} with ${shell} as the login shell, arguments, cwd and env arrive exactly`, async (t) => {
        await assertArrivesExactly((await setUp(t, place, { sshd: { shell: which(shell) } })).open);
      });

      test(`over ${place}, the command is on the PATH of a ${shell} profile that prints and reads`, async (t) => {
        const { open, sshd, log } = await setUp(t, place, { sshd: { shell: which(shell) } });
        install(sshd.home, profile, `echo noise; printf 'more noise: ' >&2\n${extendPath}\n`);
        install(sshd.home, 'bin/agent', '#!/bin/sh\nread -r line; echo "got $line"');
        const session = open({ command: 'agent' });
        session.write('early\n');
        assert.equal((await session.ended()).exitCode, 0);
        assert.match(await session.text(), /got early/);
        assert.doesNotMatch(log.text(), /noise/);
      });
    }
  }

  for (const handOver of ['exec zsh -l', 'exec fish', 'zsh']) {
    test(`the program runs although the profile ends in \`${handOver}\``, async (t) => {
      const { open, sshd } = await setUp(t, 'ssh');
      install(sshd.home, '.bash_profile', `export FROM_PROFILE=yes; ${handOver}\n`);
      const session = open(sh('(sleep 600 & echo "$FROM_PROFILE $!."); read line'));
      const orphan = await shownProcess(session, 'yes');
      await session.stop();
      assert.ok(!isAlive(orphan));
    });
  }

  test("a profile that exits is a pty-failed with its last words, and not the program's success", async (t) => {
    const { open, sshd, log } = await setUp(t, 'ssh');
    install(sshd.home, '.bash_profile', 'echo closed for repairs; exit 0');
    await assert.rejects(open(PARROT).ended(), { code: 'ERR_LOGIN_SHELL', message: /on box[^]*closed for repairs/ });
    assert.deepEqual(log.outline(), ['pty-failed']);
  });

  for (const place of ['ssh', 'tmux', 'ssh+tmux']) {
    test(`over ${place}, the values of env are in no process's arguments`, async (t) => {
      const { open } = await setUp(t, place);
      const secret = `secret-${process.pid}-${place}-value`;
      await shownProcess(open({ ...PARROT, env: { TOKEN: secret, 'odd-name': secret } }));
      assert.ok(commandLines().some((line) => line.includes(PARROT.args[1])));
      assert.ok(!commandLines().some((line) => line.includes(secret)));
    });

    test(`over ${place}, a missing cwd is a pty-failed that names it`, async (t) => {
      const { open, log } = await setUp(t, place);
      const cwd = join(tempDir(), 'missing');
      await assert.rejects(open({ ...PARROT, cwd, restart: 'always' }).ended(), { code: 'ENOENT', path: cwd });
      assert.deepEqual(log.outline(), ['pty-failed']);
    });

    test(`over ${place}, a script with CRLF line endings is a pty-failed that names it`, async (t) => {
      const { open } = await setUp(t, place);
      const command = tempFile('agent', '#!/bin/sh\r\necho hello\r\n');
      await assert.rejects(open({ command }).ended(), { code: 'ENOENT', path: command, message: /CRLF/ });
    });

    test(`over ${place}, Home and End are the keys of an xterm, in either cursor mode`, async (t) => {
      const { open } = await setUp(t, place);
      const read = `head -c 8 | tr '\\033' E`;
      const session = open(sh(String.raw`printf one; ${read}; printf '\033[?1h two'; ${read}`, { raw: true }));
      await shows(session, 'one');
      session.write('a\x1b[H\x1b[Fb');
      await shows(session, 'two');
      session.write('a\x1bOH\x1bOFb');
      await session.ended();
      assert.equal((await session.text()).trim(), 'oneaE[HE[Fb twoaEOHEOFb');
    });

    test(`over ${place}, raw takes a line of any length, without an echo`, async (t) => {
      const { open } = await setUp(t, place);
      const session = open(sh('head -c 100000 | wc -c', { raw: true }));
      session.write('x'.repeat(100_000));
      await session.ended();
      assert.equal((await session.text()).trim(), '100000');
    });

    test(`over ${place}, a paste is bracketed for a program that asks`, async (t) => {
      const { open } = await setUp(t, place);
      const session = open(sh(String.raw`printf '\033[?2004hready'; head -c 16 | tr '\033\r' 'ER'`, { raw: true }));
      await shows(session, 'ready');
      await session.paste('a\nb', { submit: true });
      await shows(session, 'E[200~aRbE[201~R');
    });
  }

  for (const place of ['ssh', 'ssh+tmux']) {
    test(`over ${place}, env is laid over the remote variables, and none of the host's crosses`, async (t) => {
      const { open, sshd } = await setUp(t, place, { sshd: { env: { KEPT: 'remote', REMOVED: 'remote' } } });
      process.env.ONLY_ON_THE_HOST = 'host';
      const { cwd, env } = await arrival(open, { env: { REMOVED: undefined } });
      assert.deepEqual(
        [cwd, env.KEPT, env.REMOVED, env.ONLY_ON_THE_HOST, env.TERM, env.COLORTERM],
        [sshd.home, 'remote', undefined, undefined, 'xterm-256color', 'truecolor'],
      );
    });

    test(`over ${place}, the default command is the remote shell, with job control`, async (t) => {
      const { open } = await setUp(t, place);
      const session = open({});
      session.write(`sh -c 'echo "pid $$."; exec sleep 600'\n`);
      await shownProcess(session);
      session.signal('SIGTSTP');
      await shows(session, 'Stopped');
      session.write('kill -KILL %1; wait; exit 7\nexit 7\n');
      assert.equal((await session.ended()).exitCode, 7);
    });
  }

  test("in tmux, a program gets its own baseEnv, and not that of the server's first", async (t) => {
    const { open } = await setUp(t, 'tmux');
    await shownProcess(open({ ...PARROT, env: { FIRST: '1' } }, 'first'));
    const { env } = await arrival(open, { baseEnv: ['PATH'] });
    const ofTheShell = ['PWD', 'SHLVL', '_'];
    const names = Object.keys(env).filter((name) => !ofTheShell.includes(name));
    assert.deepEqual(names.sort(), ['COLORTERM', 'PATH', 'TERM']);
  });

  test('in tmux, a command that is missing or not executable is a pty-failed that names it', async (t) => {
    const { open } = await setUp(t, 'tmux');
    await assert.rejects(open({ command: 'no-such-agent' }).ended(), { code: 'ENOENT', path: 'no-such-agent' });
    const command = tempFile('agent', '', 0o644);
    await assert.rejects(open({ command }).ended(), { code: 'EACCES', path: command });
  });
});

describe('a wrong option throws at the call, and names the field', () => {
  const host = 'box.invalid';
  const cases = [
    ['ssh.host', { ssh: { host: '-oProxyCommand=true' } }],
    ['ssh.host', { ssh: { host: '' } }],
    ['ssh', { ssh: {} }],
    ['ssh.user', { ssh: { host, user: '-l' } }],
    ['ssh.port', { ssh: { host, port: 0 } }],
    ['ssh.password', { ssh: { host, password: 'x' } }],
    ['ssh.options', { ssh: { host, options: { 'A b': 'c' } } }],
    ['tmux.socketName', { tmux: { socketName: '../x' } }],
    ['tmux', { tmux: true }],
    ['baseEnv', { baseEnv: 'logout' }],
    ['backend', { ssh: { host }, backend() {} }],
    ['backend', { tmux: { socketName: 'x' }, backend() {} }],
  ];
  for (const [field, spec] of cases) {
    test(`${field} of ${JSON.stringify(spec)}`, async (t) => {
      const supervisor = await supervise(t);
      assert.throws(() => supervisor.open('a', spec), { code: /^ERR_/, message: new RegExp(`"spec.${field}`) });
      assert.deepEqual(supervisor.list(), []);
    });
  }
});
