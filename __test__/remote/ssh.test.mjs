import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytesWritten, gone, isAlive, sh, startHost, tempDir, until } from '../support/index.mjs';
import { answers, outcome, PARROT, remoteSuite, setUp, shownProcess, shows } from './support/places.mjs';
import { makeKey, startSshd } from './support/sshd.mjs';

const PATIENT = { when: 'on-failure', delayMs: 20, attempts: 20, stableMs: 600_000 };
const DEAF = sh('trap "" HUP; sleep 600 & echo "child $!."; echo "pid $$."; wait');

/** Replaces the key of the user with one that has a passphrase. */
function lockKey(sshd) {
  rmSync(sshd.file('key'));
  writeFileSync(sshd.file('authorized_keys'), makeKey(sshd.file('key'), 'open sesame'));
}

const changeHostKey = (sshd) => [rmSync(sshd.file('host_key')), makeKey(sshd.file('host_key'))];
const revokeKey = (sshd) => writeFileSync(sshd.file('authorized_keys'), '');

describe('a lost link', remoteSuite(), () => {
  test('that is cut is disconnected, and ends the program and a child that ignore SIGHUP', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    const session = open(DEAF);
    const tree = [await shownProcess(session), await shownProcess(session, 'child')];
    sshd.cut();
    assert.deepEqual(outcome(await session.ended()), [null, 'disconnected', 'none']);
    await gone(...tree);
  });

  test('that goes silent is replaced, and the replacement first ends its predecessor', async (t) => {
    const { open, sshd, log } = await setUp(t, 'ssh');
    const file = join(tempDir(), 'pid');
    const session = open({
      ...sh('trap "" HUP; echo $$ >"$FILE"; echo "pid $$."; sleep 600', { env: { FILE: file } }),
      resume: sh('if [ -e "/proc/$(cat "$FILE")" ]; then echo "two run"; else echo "one runs"; fi; read line'),
      ssh: { ...sshd.ssh, options: { ServerAliveInterval: '1', ServerAliveCountMax: '2' } },
      restart: PATIENT,
    });
    await shownProcess(session);
    sshd.freeze();
    assert.deepEqual(outcome(await log.event('pty-exit')), [null, 'disconnected', 'start']);
    assert.equal((await log.output(/two run|one runs/))[0], 'one runs');
  });

  test('is remembered when the same id and host name end under another config file', async (t) => {
    const [here, elsewhere] = [await setUp(t, 'ssh'), await setUp(t, 'ssh')];
    const namesake = elsewhere.open(PARROT);
    await shownProcess(namesake);
    const options = { ServerAliveInterval: '1', ServerAliveCountMax: '2' };
    const session = here.open({ ...DEAF, ssh: { ...here.sshd.ssh, options } });
    const program = await shownProcess(session);
    here.sshd.freeze();
    await session.ended();
    await namesake.stop();
    await session.restart();
    await shownProcess(session);
    assert.ok(!isAlive(program));
  });

  test('that is silent does not keep stop from ending the program', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    const session = open(DEAF);
    const program = await shownProcess(session);
    sshd.freeze();
    await session.stop();
    assert.ok(!isAlive(program));
  });

  test('is retried with backoff while the server is down, until it is back', async (t) => {
    const { open, sshd, log } = await setUp(t, 'ssh');
    const session = open({ ...PARROT, restart: { ...PATIENT, delayMs: 100 } });
    await shownProcess(session);
    await sshd.down();
    await log.nth(2, 'pty-exit', { cause: 'unreachable', next: 'start' });
    await sshd.up();
    const [, pid] = await log.output(/refused[^]*pid (\d+)\./);
    await answers(session, { pid });
    const [exits, starts] = [log.all('pty-exit'), log.all('pty-started')];
    assert.deepEqual(outcome(exits[0]), [null, 'disconnected', 'start']);
    // Half of the third delay, since an exit may be heard of late.
    assert.ok(log.timeOf(starts[3]) - log.timeOf(exits[2]) > 200);
    assert.equal(starts.at(-1).mode, 'resume');
  });

  for (const [change, make] of Object.entries({
    'a key is refused': revokeKey,
    'the host key changes': changeHostKey,
  })) {
    test(`is not retried further once ${change}`, async (t) => {
      const { open, sshd, log } = await setUp(t, 'ssh');
      const session = open({ ...PARROT, restart: PATIENT });
      await shownProcess(session);
      make(sshd);
      sshd.cut();
      await session.ended();
      assert.deepEqual(log.all('pty-exit').map(outcome), [
        [null, 'disconnected', 'start'],
        [null, 'unreachable', 'none'],
      ]);
    });
  }

  test("follows the host's death, and ends the program", async (t) => {
    const { sshd } = await setUp(t, 'ssh');
    const main = async ({ Supervisor, spec }) => {
      console.log(await new Supervisor().open('a', spec).waitFor(/child \d+\./));
      await new Promise(() => {});
    };
    const host = startHost(t, main, { input: { spec: { ...DEAF, ssh: sshd.ssh } } });
    const [, child] = await host.output(/child (\d+)/);
    host.child.kill('SIGKILL');
    await gone(Number(child));
  });
});

describe('logging in', remoteSuite(), () => {
  test("a profile's question is put to the user", async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    writeFileSync(join(sshd.home, '.bash_profile'), 'printf "Name? "; read -r NAME </dev/tty; export NAME');
    const session = open(sh('read -r line; echo "$NAME says $line"'));
    session.write('hello\n');
    await shows(session, 'Name?');
    session.write('Ada\r');
    await shows(session, 'Ada says hello');
  });

  test('a line typed at what only looked like a prompt is never run as a command', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    writeFileSync(join(sshd.home, '.bash_profile'), 'printf "Loading: "; until [ -e go ]; do sleep 0.05; done');
    const session = open(PARROT);
    await shows(session, 'Loading:');
    session.write('touch ran');
    await shows(session, 'touch ran');
    writeFileSync(join(sshd.home, 'go'), '');
    await answers(session, await shownProcess(session));
    assert.ok(!existsSync(join(sshd.home, 'ran')));
  });

  const obstacles = {
    'a server that is down': [(sshd) => sshd.down(), /Connection refused/],
    'a wrong key': [revokeKey, /Permission denied/],
    'a changed host key': [changeHostKey, /IDENTIFICATION HAS CHANGED/],
  };
  for (const [obstacle, [make, reason]] of Object.entries(obstacles)) {
    test(`${obstacle} is unreachable, shows why, and is not retried`, async (t) => {
      const { open, sshd, log } = await setUp(t, 'ssh');
      await make(sshd);
      // Not even when the user has silenced ssh.
      appendFileSync(sshd.ssh.configFile, 'LogLevel QUIET\n');
      const exit = await open({ ...PARROT, restart: PATIENT }).ended();
      assert.deepEqual([outcome(exit), log.all('pty-exit').length], [[null, 'unreachable', 'none'], 1]);
      assert.match(log.text(), reason);
    });
  }

  for (const answer of ['yes', 'no']) {
    test(`an unknown host key is put to the user, who says ${answer}`, async (t) => {
      const { open, sshd } = await setUp(t, 'ssh');
      writeFileSync(sshd.file('known_hosts'), '');
      const session = open(sh('echo inside', { restart: PATIENT }));
      await shows(session, 'continue connecting');
      session.write(`${answer}\r`);
      const expected = answer === 'yes' ? [0, 'exited', 'none'] : [null, 'unreachable', 'none'];
      assert.deepEqual(outcome(await session.ended()), expected);
      assert.equal(readFileSync(sshd.file('known_hosts'), 'utf8') !== '', answer === 'yes');
    });
  }

  for (const place of ['ssh', 'ssh+tmux']) {
    test(`over ${place}, a passphrase is asked once through the terminal, and earlier input waits`, async (t) => {
      const { open, sshd, log } = await setUp(t, place);
      lockKey(sshd);
      const session = open(PARROT);
      session.write('early\n');
      await shows(session, 'Enter passphrase');
      session.write('wrong\r');
      await log.output(/Enter passphrase[^]*Enter passphrase/);
      session.write('open sesame\rlate\n');
      await shows(session, 'heard <late>');
      assert.deepEqual((await session.text()).match(/<.*>/g), ['<early>', '<late>']);
      const program = await shownProcess(session);
      await session.stop();
      assert.deepEqual([isAlive(program), sshd.connections(), log.text().includes('sesame')], [false, 1, false]);
    });
  }

  test('stop ends a session that waits at a prompt', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    lockKey(sshd);
    const session = open(PARROT);
    await shows(session, 'Enter passphrase');
    const { pid } = session;
    await session.stop();
    assert.deepEqual([(await session.ended()).cause, isAlive(pid)], ['stopped', false]);
  });

  test('stop cancels a start that is held up in the profile, and nothing runs', async (t) => {
    const { open, sshd, log } = await setUp(t, 'ssh');
    writeFileSync(join(sshd.home, '.bash_profile'), 'echo $$ >stuck; mv stuck pid; sleep 600');
    const session = open(sh('touch ran'));
    await until(() => existsSync(join(sshd.home, 'pid')));
    await session.stop();
    await gone(Number(readFileSync(join(sshd.home, 'pid'))));
    assert.deepEqual([log.all('pty-failed')[0].error.code, existsSync(join(sshd.home, 'ran'))], ['ABORT_ERR', false]);
  });

  test('host, user, port, identityFile and options need no entry in the configuration', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    const options = { UserKnownHostsFile: sshd.file('known_hosts'), IdentitiesOnly: 'yes', IdentityAgent: 'none' };
    const { host, port, username: user } = sshd.ssh2;
    const ssh = { host, port, user, identityFile: sshd.file('key'), configFile: '/dev/null', options };
    assert.equal((await open(sh('exit 4', { ssh })).ended()).exitCode, 4);
  });

  test("the user's control master is used and left running, and none is started for others", async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    const socket = sshd.file('master');
    appendFileSync(sshd.ssh.configFile, `ControlMaster auto\nControlPath ${socket}\n`);
    await shownProcess(open(PARROT, 'before'));
    assert.ok(!existsSync(socket));

    const master = spawn('ssh', ['-N', '-F', sshd.ssh.configFile, 'box'], { stdio: 'ignore' });
    const ended = once(master, 'exit');
    t.after(() => (master.kill(), ended));
    await until(() => existsSync(socket));
    const session = open(PARROT);
    const program = await shownProcess(session);
    await answers(session, program);
    await session.stop();
    assert.deepEqual([isAlive(program), isAlive(master.pid), sshd.connections()], [false, true, 2]);
  });

  test('a jump host is passed through', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    const gate = await startSshd(tempDir());
    t.after(() => gate.down());
    appendFileSync(sshd.ssh.configFile, readFileSync(gate.ssh.configFile, 'utf8').replace('Host box', 'Host gate'));
    const session = open({ ...PARROT, ssh: { ...sshd.ssh, options: { ProxyJump: 'gate' } } });
    const program = await shownProcess(session);
    await session.stop();
    assert.deepEqual([isAlive(program), gate.connections(), sshd.connections()], [false, 1, 1]);
  });

  test('a RemoteCommand in the configuration is set aside', async (t) => {
    const { open, sshd } = await setUp(t, 'ssh');
    appendFileSync(sshd.ssh.configFile, 'RemoteCommand exit 9\nRequestTTY no\n');
    assert.equal((await open(sh('test -t 0')).ended()).exitCode, 0);
  });
});

for (const place of ['ssh', 'ssh+tmux']) {
  describe(`a command that is not found over ${place}`, remoteSuite(), () => {
    const agent = { command: 'agent', args: ['first prompt'], resume: { args: ['--continue'] } };

    test('is retried once, however many attempts the policy has', async (t) => {
      const { open, log } = await setUp(t, place);
      await open({ ...agent, restart: PATIENT }).ended();
      assert.deepEqual(log.all('pty-exit').map(outcome), [
        [127, 'exited', 'start'],
        [127, 'exited', 'gave-up'],
      ]);
      assert.match(log.text(), /Cannot find the command agent on box/);
    });

    test('runs, in the same mode, once the profile has gained it', async (t) => {
      const { open, sshd } = await setUp(t, place);
      const launch = ({ previousExit }) => {
        if (previousExit?.exitCode !== 127) return {};
        mkdirSync(join(sshd.home, 'bin'));
        writeFileSync(join(sshd.home, 'bin/agent'), '#!/bin/sh\necho "got $1"', { mode: 0o755 });
        writeFileSync(join(sshd.home, '.bash_profile'), 'PATH=$HOME/bin:$PATH');
        return {};
      };
      const session = open({ ...agent, launch, restart: { when: 'on-failure', delayMs: 1 } });
      assert.equal((await session.ended()).exitCode, 0);
      assert.match(await session.text(), /got first prompt/);
    });

    test('is not retried after a stop during the delay', async (t) => {
      const { open, log } = await setUp(t, place);
      const session = open({ ...agent, restart: { when: 'on-failure', delayMs: 600_000 } });
      await log.event('pty-exit', { exitCode: 127, next: 'start' });
      await session.stop();
      assert.deepEqual(log.outline(), ['pty-started', 'pty-exit', 'pty-failed']);
      assert.deepEqual([log.all('pty-failed')[0].error.code, session.state], ['ABORT_ERR', 'ended']);
    });
  });
}

describe('a reader that is behind', remoteSuite(), () => {
  test('makes the remote program wait, and loses nothing', async (t) => {
    const { open, log } = await setUp(t, 'ssh');
    const session = open(sh('echo "pid $$."; read go; exec head -c 30000000 /dev/zero', { raw: true }));
    const { pid } = await shownProcess(session);
    const stream = session.stream();
    session.write('\n');
    const stalledAt = await stall(pid);
    assert.ok(stalledAt < 8 << 20, `${stalledAt} bytes were written`);
    stream.resume();
    assert.equal((await session.ended()).exitCode, 0);
    assert.equal(log.bytes().length, `pid ${pid}.\n`.length + 30_000_000);
  });

  test('does not hold up a signal', async (t) => {
    const { open } = await setUp(t, 'ssh');
    const session = open(sh('echo "pid $$."; read go; exec yes'));
    const program = await shownProcess(session);
    session.stream();
    session.write('\n');
    await stall(program.pid);
    session.signal('SIGTERM');
    await gone(program);
  });
});

/** Resolves with how much a flooding process had written when it stopped getting any further. */
function stall(pid) {
  return until(async () => {
    const before = bytesWritten(pid);
    await sleep(200);
    return before > 500_000 && bytesWritten(pid) === before && before;
  });
}
