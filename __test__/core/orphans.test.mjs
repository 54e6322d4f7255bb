import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import {
  descendantsOf,
  fixture,
  gone,
  isAlive,
  localTest,
  needs,
  own,
  processInfo,
  sh,
  signalOwn,
  startProgram,
  superviseAndRecord,
  tempDir,
  tempFile,
  until,
} from '../support/index.mjs';
import { FLOOD } from './specs.mjs';

const SPARED_BY_A_CLOSED_WINDOW = ['ignores-hup', 'ignores-hup-and-term', 'nohup', 'setsid', 'daemon'];
const KINDS = ['plain', 'background-job', 'stopped', ...SPARED_BY_A_CLOSED_WINDOW];

/** One tree of each kind: their specs, and `members()`, which waits until every process is in place. */
function trees(t, { leader = 'stay', ...spec } = {}) {
  const folders = KINDS.map(() => tempDir());
  const tree = async (kind, index) => {
    const pidOf = (role, file = join(folders[index], role)) =>
      until(() => existsSync(file) && Number(readFileSync(file, 'latin1')), `the ${role} of ${kind}`);
    const pids = { leader: await pidOf('leader'), child: await pidOf('child') };
    const keeper = processInfo(processInfo(pids.leader).parent);
    const stopping = kind === 'stopped' ? [pids.child, ...(leader === 'stay' ? [pids.leader] : [])] : [];
    await until(() => stopping.every((pid) => processInfo(pid).state === 'T'));
    return Object.entries(pids).map(([role, pid]) => {
      const info = own(pid, keeper.pid);
      t.after(() => signalOwn(info));
      return { name: `${kind} ${role}`, info, keeper };
    });
  };
  return {
    specs: KINDS.map((kind, index) => ({
      command: 'sh',
      args: [fixture('tree.sh'), kind, folders[index], leader],
      graceMs: 200,
      ...spec,
    })),
    members: async () => (await Promise.all(KINDS.map(tree))).flat(),
  };
}

const survivors = (members) => members.filter(({ info }) => isAlive(info)).map(({ name }) => name);
const allGone = (members) => gone(...members.map(({ info }) => info));
const keepersGone = (members) => gone(...members.map(({ keeper }) => keeper));
const hostArgs = (thread, specs) => [fixture('dying-host.mjs'), thread, JSON.stringify([...specs, FLOOD, FLOOD])];

describe('orphans', { concurrency: 3, ...needs('bash', 'setsid', 'nohup', 'flock') }, () => {
  const calls = {
    'stop()': (session) => session.stop(),
    'close()': (session) => session.close(),
    'restart()': (session) => session.restart({ mode: 'resume' }),
    "the leader's exit": (session) => (session.write('\n'), session.ended()),
  };
  for (const [ending, end] of Object.entries(calls)) {
    test(`no kind of child survives ${ending}`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const leader = ending === "the leader's exit" ? 'exit' : 'stay';
      const forest = trees(t, { leader, resume: { command: 'true' } });
      const sessions = forest.specs.map((spec, index) => supervisor.open(KINDS[index], spec));
      const members = await forest.members();
      assert.equal(survivors(members).length, 16);
      const aliveAtExit = [];
      supervisor.on('pty-exit', ({ id }) => {
        aliveAtExit.push(...survivors(members).filter((name) => name.startsWith(`${id} `)));
      });
      await Promise.all(sessions.map(end));
      assert.deepEqual([aliveAtExit, survivors(members)], [[], []]);
      assert.deepEqual(
        log.all('pty-exit').flatMap((exit) => exit.survivors),
        [],
      );
    });
  }

  const deaths = {
    'process.exit()': [({ child }) => child.stdin.write('exit\n'), { code: 0, signal: null }],
    'an uncaught exception': [({ child }) => child.stdin.write('throw\n'), { code: 1, signal: null }],
    'SIGKILL of the host': [({ child }) => child.kill('SIGKILL'), { code: null, signal: 'SIGKILL' }],
  };
  for (const [death, [end, exit]] of Object.entries(deaths)) {
    localTest(`no kind of child survives ${death}`, async (t) => {
      const forest = trees(t);
      const host = startProgram(t, process.execPath, hostArgs('main', forest.specs));
      const members = await forest.members();
      end(host);
      assert.deepEqual(await host.exit(), exit);
      await allGone(members);
      await keepersGone(members);
    });
  }

  localTest('no kind of child survives a terminated worker thread, and the host lives on', async (t) => {
    const forest = trees(t);
    const host = startProgram(t, process.execPath, hostArgs('worker', forest.specs));
    const members = await forest.members();
    host.child.stdin.write('terminate\n');
    await host.output(/terminated/);
    await allGone(members);
    await until(() => descendantsOf(host.child.pid).length === 0, 'the host to have no child and no zombie');
    host.child.stdin.end();
    assert.deepEqual(await host.exit(), { code: 0, signal: null });
  });

  localTest("no kind of child survives Ctrl-C on the host's terminal", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const forest = trees(t);
    // The shell outlives the host, so that the end of this session is not what ends the host's.
    const spec = sh('trap : INT; "$@"; echo "host ended with $?"; exec sleep 300');
    spec.args.push('sh', process.execPath, ...hostArgs('main', forest.specs));
    const terminal = supervisor.open('terminal', spec);
    const members = await forest.members();
    terminal.write('\x03');
    await log.output('host ended with 130');
    await allGone(members);
    assert.equal(terminal.state, 'running');
  });

  const spared = SPARED_BY_A_CLOSED_WINDOW.map((kind) => `${kind} child`);
  const assertSparesWhatAWindowDoes = async (members) => {
    await allGone(members.filter(({ name }) => !spared.includes(name)));
    assert.deepEqual(survivors(members), spared);
  };

  test("descendants: 'keep' spares just what a closed terminal window spares", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const forest = trees(t, { descendants: 'keep' });
    forest.specs.forEach((spec, index) => supervisor.open(KINDS[index], spec));
    const members = await forest.members();
    await supervisor.close();
    await assertSparesWhatAWindowDoes(members);
    assert.deepEqual(
      log.all('pty-exit').flatMap((exit) => exit.survivors),
      [],
    );
  });

  localTest("descendants: 'keep' spares the same when the host is killed", async (t) => {
    const forest = trees(t, { descendants: 'keep' });
    const host = startProgram(t, process.execPath, hostArgs('main', forest.specs));
    const members = await forest.members();
    host.child.kill('SIGKILL');
    await keepersGone(members);
    await assertSparesWhatAWindowDoes(members);
  });

  const forkers = {
    'keeps forking': 'n=0; while [ $n -lt 300 ]; do setsid sleep 60 & n=$((n + 1)); sleep 0.002; done; wait',
    'hops from pid to pid': 'hop() { if [ $1 -gt 0 ]; then hop $(($1 - 1)) & else sleep 60; fi; }; hop 900; sleep 60',
  };
  for (const [name, script] of Object.entries(forkers)) {
    test(`a child that ${name} while it is being ended leaves nothing`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      // Every process of the tree inherits the lock, so it is free only when the last one is gone.
      const lock = tempFile('lock', '');
      const spec = sh(`trap '' HUP TERM; exec 9>'${lock}'; flock 9; echo ready; ${script}`, { graceMs: 60 });
      const session = supervisor.open('a', spec);
      await log.output('ready');
      await session.stop();
      assert.equal(spawnSync('flock', ['--nonblock', lock, 'true']).status, 0);
      assert.deepEqual((await session.ended()).survivors, []);
    });
  }
});
