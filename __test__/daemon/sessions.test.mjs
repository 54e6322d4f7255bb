import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  checkOrder,
  gone,
  inTime,
  isAlive,
  needs,
  processInfo,
  record,
  Recorder,
  seeded,
  sh,
  startHost,
  tempDir,
  until,
} from '../support/index.mjs';
import { answers, ECHO, EXECUTABLE, place } from './support.mjs';

describe('sessions outlive their client', { concurrency: 4 }, () => {
  const leavings = {
    'detach()': 'detach',
    'process.exit()': 'exit',
    SIGKILL: 'kill',
  };
  for (const [leaving, how] of Object.entries(leavings)) {
    test(`after ${leaving}, the next client finds the same worker and screen`, async (t) => {
      const { socket, connect } = place(t);
      const host = startHost(
        t,
        async ({ Supervisor, socket, how }) => {
          const supervisor = await Supervisor.connect({ socket });
          const session = supervisor.open('a', { command: 'cat', raw: true, cols: 100, metadata: { tab: 'é' } });
          session.write('\x1b]2;a title\x07before\r\n');
          await session.waitFor('before');
          console.log(JSON.stringify(await session.started()));
          if (how === 'detach') await supervisor.detach();
          if (how === 'exit') process.exit();
        },
        { input: { socket, how } },
      );
      const started = JSON.parse((await host.output(/.*\n/))[0]);
      if (how === 'kill') host.child.kill('SIGKILL');
      await host.exit();

      const supervisor = await connect();
      const log = record(supervisor);
      const [session, ...others] = supervisor.list();
      const { id, state, epoch, pid, cols, title, metadata } = session;
      assert.deepEqual(
        [id, state, epoch, pid, cols, title, metadata, others],
        ['a', 'running', started.epoch, started.pid, 100, 'a title', { tab: 'é' }, []],
      );
      assert.equal(supervisor.open('a', { command: 'false' }), session);
      assert.deepEqual(await session.started(), started);
      assert.equal(await session.text(), 'before');
      await answers(session);
      assert.deepEqual(log.outline(), []);
    });
  }

  test('the next client lists the sessions in the order in which they were opened', async (t) => {
    const { connect } = place(t);
    const first = await connect();
    const ids = [...'qwertyuiop'];
    await Promise.all(ids.map((id) => first.open(id, ECHO).started()));
    await first.get('q').restart();
    assert.deepEqual(
      (await connect()).list().map(({ id }) => id),
      ids,
    );
  });

  test('detach ends the events and leaves the process; close ends the process', async (t) => {
    const { connect } = place(t);
    const supervisor = await connect();
    const log = record(supervisor);
    const first = supervisor.open('a', ECHO);
    const worker = processInfo((await first.started()).pid);
    await first.detach();
    assert.deepEqual(log.outline(), ['pty-started', 'pty-exit', 'session-closed']);
    assert.deepEqual([log.all('pty-exit')[0].cause, supervisor.list(), isAlive(worker)], ['detached', [], true]);

    const again = supervisor.open('a', { command: 'false' });
    await answers(again);
    assert.equal((await again.started()).pid, worker.pid);
    await supervisor.close();
    assert.equal(isAlive(worker), false);
    assert.deepEqual((await connect()).list(), []);
  });

  test('a session that is opened, written to and detached in one turn runs, and gets its input', async (t) => {
    const { connect } = place(t);
    const first = await connect();
    first.open('a', ECHO).write('at once');
    await first.detach();
    await (await connect()).get('a').waitFor('at once');
  });

  test('replacement, the screen and answers to queries go on with no client', needs('bash'), async (t) => {
    const { connect } = place(t);
    const folder = tempDir();
    const resumed = String.raw`IFS= read -rs -p $'\e[6n' -d R at; echo "answered"; echo > done; exec cat`;
    const first = await connect();
    const session = first.open('a', {
      ...sh('echo first; until [ -e go ]; do sleep 0.02; done; exit 1', { cwd: folder }),
      resume: { command: 'bash', args: ['-c', resumed] },
      restart: { when: 'on-failure', delayMs: 1 },
    });
    await session.waitFor('first');
    await first.detach();
    writeFileSync(join(folder, 'go'), '');
    await until(() => readdirSync(folder).includes('done'));

    const found = (await connect()).get('a');
    assert.equal((await found.started()).cause, 'replace');
    await found.waitFor('answered');
    assert.match(await found.text({ scrollback: true }), /^first\n+answered$/);
  });

  test('an ended session is found with its exit, and open resumes it', async (t) => {
    const { connect } = place(t);
    const first = await connect();
    const exit = await first.open('a', sh('exit 3')).ended();
    await first.detach();
    const second = await connect();
    assert.equal(second.get('a').state, 'ended');
    assert.deepEqual(await second.get('a').ended(), exit);
    assert.equal((await second.open('a', ECHO).started()).mode, 'resume');
  });

  test("each start has the opener's environment and directory, whoever started the daemon or asks", async (t) => {
    const { socket, command, connect } = place(t);
    await command(['run', 'other', '--', 'cat'], { env: { WHO: 'starter', OF_STARTER: 'leaked' } });
    const folder = tempDir();
    const open = async ({ Supervisor, socket, folder }) => {
      const supervisor = await Supervisor.connect({ socket });
      process.chdir(folder);
      process.env.WHO = 'opener';
      await supervisor.open('a', { command: 'sh', args: ['-c', 'echo "$WHO,$OF_STARTER,$(pwd)."; cat'] }).started();
      await supervisor.detach();
      return true;
    };
    await startHost(t, open, { input: { socket, folder } }).report();
    const session = (await connect()).get('a');
    assert.equal(await session.waitFor(/.*\./), `opener,,${folder}.`);
    await session.restart();
    assert.equal(await session.waitFor(/.*\./), `opener,,${folder}.`);
  });

  test('launch and backend are refused, and nothing is opened', async (t) => {
    const supervisor = await place(t).connect();
    for (const hook of ['launch', 'backend']) {
      assert.throws(() => supervisor.open('a', { [hook]: () => ({}) }), {
        name: 'TypeError',
        code: 'ERR_INVALID_ARG_VALUE',
        message: new RegExp(`spec.${hook}.*daemon`),
      });
    }
    assert.deepEqual(supervisor.list(), []);
  });

  test('the daemon writes nothing to disk', async (t) => {
    const { socket, connect } = place(t);
    const session = (await connect()).open('a', ECHO);
    await answers(session);
    assert.deepEqual(readdirSync(dirname(socket)), ['daemon.sock']);
    const daemon = processInfo(processInfo(session.pid).parent).parent;
    assert.match(readFileSync(`/proc/${daemon}/io`, 'latin1'), /^write_bytes: 0$/m);
  });
});

describe('several clients', { concurrency: 4 }, () => {
  test('clients that race to open an id get one worker, which takes the input of each', async (t) => {
    const { connect } = place(t);
    const clients = await Promise.all(Array.from({ length: 6 }, connect));
    const logs = clients.map((client) => record(client));
    for (let round = 0; round < 10; round += 1) {
      const sessions = clients.map((client, index) => {
        const session = client.open('a', { ...ECHO, metadata: index });
        session.write(`<${index}>`);
        return session;
      });
      const starts = await Promise.all(sessions.map((session) => session.started()));
      assert.equal(new Set(starts.map(({ pid }) => pid)).size, 1);
      await Promise.all(sessions.map((session, index) => session.waitFor(`<${index}>`)));
      assert.equal(new Set(sessions.map(({ metadata }) => metadata)).size, 1);
      sessions[round % sessions.length].close();
      await Promise.all(logs.map((log) => log.nth(round + 1, 'session-closed')));
    }
    for (const log of logs) checkOrder(log.events, { finished: true });
  });

  test('a client hears of what another opens, restarts, resizes, stops and closes', async (t) => {
    const { connect } = place(t);
    const [actor, witness] = [await connect(), await connect()];
    const [acted, seen] = [record(actor), record(witness)];
    const session = actor.open('a', sh('echo hello; exec cat', { metadata: 'tab' }));
    await seen.output('hello');
    const mirror = witness.get('a');
    assert.deepEqual([mirror.metadata, mirror.pid], ['tab', (await session.started()).pid]);
    const { epoch } = await session.restart();
    await seen.output('hello', { epoch });
    session.resize(90, 30);
    await seen.event('pty-resize');
    assert.deepEqual([mirror.epoch, mirror.cols, mirror.rows], [epoch, 90, 30]);
    await session.stop();
    assert.equal((await mirror.ended()).cause, 'stopped');
    await session.close();
    await seen.event('session-closed');
    assert.deepEqual([mirror.state, witness.list()], ['closed', []]);
    assert.deepEqual([seen.outline(), seen.text()], [acted.outline(), acted.text()]);
  });

  for (const seed of [1, 2, 3]) {
    test(`after random calls from three clients, all are answered and all agree (seed ${seed})`, async (t) => {
      const { connect } = place(t);
      const random = seeded(seed + Number(process.env.PTYVISOR_TEST_SEED ?? 0));
      const clients = [await connect(), await connect(), await connect()];
      const logs = clients.map((client) => record(client));
      const specs = [ECHO, ECHO, { command: 'true' }, { command: 'no-such-program' }];
      const calls = [
        (session) => session.restart(),
        (session) => session.stop(),
        (session) => session.close(),
        (session) => session.text(),
        (session) => new Promise((resolve) => session.attach(resolve)),
        (session) => session.write('x'),
        (session) => session.resize(random.pick([50, 60, 70]), 10),
      ];
      const outcomes = [];
      for (let step = 1; step <= 900; step += 1) {
        const [client, id] = [random.pick(clients), random.pick(['a', 'b'])];
        const session = client.get(id);
        const opens = !session || random.chance(0.3);
        const outcome = opens ? client.open(id, random.pick(specs)).started() : random.pick(calls)(session);
        outcomes.push(Promise.allSettled([outcome]));
        if (random.chance(0.3)) await sleep(random.pick([0, 0, 5]));
        // Often, for a later call would answer one that had been forgotten.
        if (step % 15 === 0) await inTime(Promise.all(outcomes.splice(0)), 'every call to be answered');
      }

      const picture = (client) =>
        ['a', 'b']
          .map((id) => client.get(id))
          .map((session) => session && [session.state, session.epoch, session.pid, session.cols]);
      await until(async () => {
        const newcomer = await connect();
        const truth = picture(newcomer);
        await newcomer.detach();
        return clients.every((client) => isDeepStrictEqual(picture(client), truth));
      }, 'the clients to agree with the daemon');
      await Promise.all(clients.map((client) => client.close()));
      for (const log of logs) checkOrder(log.events, { finished: true });
    });
  }

  test('a session that is reopened before its close is heard of answers earlier calls, and keeps its views', async (t) => {
    const { socket, connect } = place(t);
    const client = await connect();
    const session = client.open('a', ECHO);
    const view = new Recorder();
    session.attach(view.add);
    await answers(session);
    // It blocks this thread, so the client hears nothing meanwhile.
    execFileSync(EXECUTABLE, ['--socket', socket, 'close', 'a']);
    const [text, stopped] = [session.text(), session.stop()];
    assert.equal(client.open('a', ECHO), session);
    await inTime(Promise.all([assert.rejects(text, { code: 'ERR_CLOSED' }), stopped]), 'the earlier calls');
    await session.started();
    session.write('in the new one');
    await view.output('in the new one');
  });

  test("one client's views and waits end with it, and another's go on", async (t) => {
    const { connect } = place(t);
    const [staying, leaving] = [await connect(), await connect()];
    const session = staying.open('a', ECHO);
    await session.started();
    const [kept, dropped] = [new Recorder(), new Recorder()];
    session.attach(kept.add);
    const other = leaving.open('a', ECHO);
    other.attach(dropped.add);
    const waiting = assert.rejects(other.waitFor('never'), { code: 'ERR_CLOSED' });
    await dropped.event('pty-snapshot');
    await leaving.detach();
    await waiting;
    session.write('later');
    await kept.output('later');
    assert.deepEqual(dropped.outline(), ['pty-snapshot', 'pty-exit', 'session-closed']);
  });

  test('the views of a client that has died no longer keep a session from its unviewed timeout', async (t) => {
    const { socket, connect } = place(t);
    const view = async ({ Supervisor, socket }) => {
      const session = (await Supervisor.connect({ socket })).open('a', { command: 'cat', unviewedTimeoutMs: 1000 });
      session.attach(() => {});
      console.log((await session.started()).pid);
    };
    const host = startHost(t, view, { input: { socket } });
    const worker = processInfo(Number((await host.output(/\d+\n/))[0]));
    const closed = once(await connect(), 'session-closed');
    host.child.kill('SIGKILL');
    await inTime(closed, 'the session to close');
    await gone(worker);
  });
});
