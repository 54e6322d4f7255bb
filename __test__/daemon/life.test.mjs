import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Supervisor } from 'ptyvisor';
import {
  checkOrder,
  gone,
  hostArgs,
  inTime,
  isAlive,
  processInfo,
  record,
  root,
  sh,
  signalOwn,
  startHost,
  tempDir,
} from '../support/index.mjs';
import { answers, daemonsAt, ECHO, place, runCommand } from './support.mjs';

async function openOne({ Supervisor, socket }) {
  const supervisor = await Supervisor.connect({ socket });
  const { pid } = await supervisor.open('a', { command: 'cat', raw: true, cwd: '/' }).started();
  await supervisor.detach();
  return pid;
}

/** A copy of the package, whose files a test may damage. */
function copyOfPackage() {
  const copy = join(tempDir(), 'a cópy');
  for (const part of ['package.json', 'dist', 'native'])
    cpSync(join(root, part), join(copy, part), { recursive: true });
  return copy;
}

describe('starting a daemon', { concurrency: 3 }, () => {
  for (const stale of [false, true]) {
    test(`clients that race to connect get one daemon${stale ? ', in place of a stale socket' : ''}`, async (t) => {
      const { socket, connect, command, startChild } = place(t);
      if (stale) {
        const daemon = await startChild();
        signalOwn(daemon.info, 'SIGKILL');
        await daemon.exit();
        assert.ok(existsSync(socket));
      }
      const racers = Array.from({ length: 8 }, (_, index) => [
        connect().then((supervisor) => supervisor.open(`api ${index}`, ECHO).started()),
        command(['run', `command ${index}`, '--', 'cat']),
      ]);
      await Promise.all(racers.flat());
      assert.equal((await connect()).list().length, 16);
      assert.equal(daemonsAt(socket).length, 1);
    });
  }

  test("a daemon has none of its starter's terminal, group, directory, descriptors or environment", async (t) => {
    const { socket } = place(t);
    const local = new Supervisor();
    t.after(() => local.close());
    // With the terminal's hang-up goes everything that is still tied to it.
    const args = ['-c', 'exec "$@" 7</dev/zero', 'sh', process.execPath, ...hostArgs(openOne, { socket })];
    const spec = { command: 'sh', args, cwd: root, env: { SECRET: 'of the starter' }, descendants: 'keep' };
    const starter = local.open('starter', spec);
    const { pid: starterPid } = await starter.started();
    assert.equal((await starter.ended()).exitCode, 0);

    const [{ pid }] = daemonsAt(socket);
    const [, , group, session, terminal] = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ')[1].split(' ');
    assert.ok(![group, session].includes(`${starterPid}`));
    assert.deepEqual([terminal, readlinkSync(`/proc/${pid}/cwd`)], ['0', '/']);
    assert.doesNotMatch(readFileSync(`/proc/${pid}/environ`, 'latin1'), /SECRET/);
    const held = (fd) => existsSync(`/proc/${pid}/fd/${fd}`) && readlinkSync(`/proc/${pid}/fd/${fd}`);
    assert.deepEqual([0, 1, 2].map(held), Array(3).fill('/dev/null'));
    assert.ok(!readdirSync(`/proc/${pid}/fd`).some((fd) => /^\/dev\/(zero|pts\/\d)/.test(held(fd))));
  });

  test('a name, whatever it holds, is one daemon of its own, which the command finds', async (t) => {
    const folder = join(tempDir(), 'new');
    const env = { PTYVISOR_SOCKET_DIR: folder };
    const sockets = { 'My App': 'My%20App.sock', '../é': '..%2F%C3%A9.sock' };
    for (const [name, file] of Object.entries(sockets)) {
      place(t, join(folder, file));
      const open = async ({ Supervisor, name }) => {
        const supervisor = await Supervisor.connect({ name });
        await supervisor.open(name, { command: 'cat' }).started();
        return supervisor.detach().then(() => true);
      };
      await startHost(t, open, { input: { name }, env }).report();
      const listed = JSON.parse((await runCommand(t, ['--name', name, 'ls', '--json'], { env })).stdout);
      assert.deepEqual(
        listed.map(({ id }) => id),
        [name],
      );
    }
    assert.deepEqual(readdirSync(folder).sort(), Object.values(sockets).sort());
  });

  test('an executable that lost its mode is repaired, and a missing one is named', async (t) => {
    const cwd = copyOfPackage();
    const executable = join(cwd, 'native', 'ptyvisor');
    chmodSync(executable, 0o644);
    await startHost(t, openOne, { input: { socket: place(t).socket }, cwd }).report();
    rmSync(executable);
    const fail = ({ Supervisor, socket }) => Supervisor.connect({ socket }).catch(({ code, path }) => [code, path]);
    const { socket } = place(t);
    assert.deepEqual(await startHost(t, fail, { input: { socket }, cwd }).report(), ['ENOENT', executable]);
  });

  test('a connection alone does not keep Node alive', async (t) => {
    const connect = async ({ Supervisor, socket }) => (globalThis.kept = await Supervisor.connect({ socket })).list();
    assert.deepEqual(await startHost(t, connect, { input: { socket: place(t).socket } }).report(), []);
  });
});

describe('the end of a daemon', { concurrency: 3 }, () => {
  test('it exits once it has neither a session nor a client, and removes its socket', async (t) => {
    const { socket, connect, command } = place(t);
    await command(['run', 'a', '--wait', '--', 'true'], { env: { PTYVISOR_DAEMON_IDLE_MS: '20' } });
    const [daemon] = daemonsAt(socket);
    await sleep(200);
    const supervisor = await connect();
    await supervisor.get('a').close();
    await sleep(200);
    assert.ok(isAlive(daemon));
    await supervisor.detach();
    await gone(daemon);
    assert.equal(existsSync(socket), false);
  });

  test('it exits when its last session closes by itself', async (t) => {
    const { connect, startChild } = place(t);
    const daemon = await startChild({ env: { PTYVISOR_DAEMON_IDLE_MS: '2000' } });
    const supervisor = await connect();
    supervisor.open('a', { command: 'cat', unviewedTimeoutMs: 300 });
    await supervisor.detach();
    assert.deepEqual(await daemon.exit(), { code: 0, signal: null });
  });

  test('a client that comes just as it exits gets a daemon all the same', async (t) => {
    const { socket } = place(t);
    const again = async ({ Supervisor, socket }) => {
      for (let round = 0; round < 60; round += 1) {
        await (await Supervisor.connect({ socket })).detach();
        await new Promise((resolve) => setTimeout(resolve, round % 4));
      }
      return true;
    };
    await startHost(t, again, { input: { socket }, env: { PTYVISOR_DAEMON_IDLE_MS: '1' } }).report();
  });

  for (const signal of ['SIGKILL', 'SIGTERM']) {
    test(`after ${signal}, its processes end, every client gets the exits, and can connect anew`, async (t) => {
      const { connect, startChild } = place(t);
      const daemon = await startChild();
      const clients = [await connect(), await connect()];
      const logs = clients.map((client) => record(client));
      const losses = clients.map((client) => once(client, 'daemon-lost'));
      const session = clients[0].open('a', sh("trap '' HUP; setsid sleep 60 & echo $!; wait", { graceMs: 200 }));
      clients[0].open('waiting', { command: 'true', restart: { when: 'always', delayMs: 30_000 } });
      await Promise.all(logs.flatMap((log) => [log.output('\n', { id: 'a' }), log.event('pty-exit')]));
      const tree = [session.pid, Number(logs[0].text({ id: 'a' }))].map(processInfo);
      const waiting = assert.rejects(session.waitFor('never'), { code: 'ERR_CLOSED' });

      signalOwn(daemon.info, signal);
      for (const [index, client] of clients.entries()) {
        assert.equal((await inTime(losses[index], 'the loss'))[0].error.code, 'ERR_DAEMON_LOST');
        const [{ cause, exitCode, next }] = logs[index].all('pty-exit', { id: 'a' });
        assert.deepEqual([cause, exitCode, next, client.list()], ['disconnected', null, 'none', []]);
        assert.equal(logs[index].all('pty-failed', { id: 'waiting' }).length, 1);
        checkOrder(logs[index].events, { finished: true });
        assert.throws(() => client.open('a', ECHO), { code: 'ERR_CLOSED', message: /daemon.*is gone/ });
        await client.close();
      }
      await Promise.all([waiting, gone(...tree)]);
      await answers((await connect()).open('a', ECHO));
    });
  }

  test('a daemon whose socket was removed leaves the socket of its successor alone', async (t) => {
    const { socket, connect, startChild } = place(t);
    const first = await startChild({ env: { PTYVISOR_DAEMON_IDLE_MS: '2000' } });
    const client = await connect();
    rmSync(socket);
    await (await connect()).open('a', ECHO).started();
    await client.detach();
    await first.exit();
    await answers((await connect()).get('a'));
  });
});
