// What ptyvisor does to the process that loads it. Each test runs a host of its own.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { describe, test } from 'node:test';
import * as imported from 'ptyvisor';
import { fixture, gone, localTest, needsElectron, startElectron, startHost } from '../support/index.mjs';

describe('the host', { concurrency: 3 }, () => {
  test('require and import give the same Supervisor', () => {
    assert.equal(typeof imported.Supervisor, 'function');
    assert.equal(createRequire(import.meta.url)('ptyvisor').Supervisor, imported.Supervisor);
  });

  localTest("Electron's main process sees a crash replaced, and quits under load", needsElectron(), async (t) => {
    const { type, events, pids } = await startElectron(t, fixture('electron-main.cjs')).report();
    assert.equal(type, 'browser');
    assert.deepEqual(events, [
      'pty-started 1 fresh',
      'pty-data 1 first',
      'pty-exit 1 SIGKILL',
      'pty-started 2 resume',
      'pty-data 2 resumed',
    ]);
    await gone(...pids);
  });

  localTest('epochs count from 1', async (t) => {
    const host = startHost(t, async ({ Supervisor }) => new Supervisor().open('a', { command: 'true' }).started());
    assert.equal((await host.report()).epoch, 1);
  });

  localTest('a live session keeps Node alive, through the delay before a replacement too', async (t) => {
    const host = startHost(t, async ({ Supervisor }) => {
      const nexts = [];
      const restart = { when: 'always', delayMs: 200, stableMs: 120_000 };
      new Supervisor()
        .open('a', { command: 'sleep', args: ['0.2'], restart })
        .on('pty-exit', ({ next }) => nexts.push(next));
      process.on('exit', () => console.log(JSON.stringify(nexts)));
    });
    assert.deepEqual(await host.report(), ['start', 'gave-up']);
  });

  localTest('with no live session, Node exits by itself', async (t) => {
    const host = startHost(t, async ({ Supervisor }) => {
      new Supervisor().on('pty-data', () => {});
      const supervisor = new Supervisor();
      supervisor.open('ended', { command: 'true' }).stream();
      supervisor.open('failed', { command: 'no-such-program' });
      await supervisor.open('stopped', { command: 'cat', launch: () => new Promise(() => {}) }).stop();
      await supervisor.open('closed', { command: 'cat' }).close();
      return 'done';
    });
    assert.equal(await host.report(), 'done');
  });

  localTest('the promises of started, ended and restart never raise unhandledRejection', async (t) => {
    const host = startHost(t, async ({ Supervisor }) => {
      const supervisor = new Supervisor();
      const ignore = (session) => [session.started(), session.ended(), session.restart()];
      const failing = supervisor.open('failing', { command: 'no-such-program' });
      ignore(failing);
      await new Promise((resolve) => failing.once('pty-failed', resolve));
      ignore(failing);
      ignore(supervisor.open('cancelled', { command: 'cat' }));
      await supervisor.close();
      ignore(failing);
      return 'done';
    });
    assert.equal(await host.report(), 'done');
  });

  localTest('a listener that throws is an uncaught exception, and the events after it still arrive', async (t) => {
    const host = startHost(t, async ({ Supervisor }) => {
      const thrown = new Set();
      process.on('uncaughtException', ({ message }) => thrown.add(message));
      const session = new Supervisor().open('a', { command: 'seq', args: ['100000'], raw: true });
      let bytes = 0;
      session.on('pty-data', ({ data }) => (bytes += data.length));
      for (const type of ['pty-started', 'pty-data', 'pty-exit', 'session-closed']) {
        session.on(type, () => {
          throw new Error(type);
        });
      }
      await session.started();
      await session.ended();
      await session.close();
      await new Promise((resolve) => setTimeout(resolve, 10));
      return { bytes, thrown: [...thrown] };
    });
    const thrown = ['pty-started', 'pty-data', 'pty-exit', 'session-closed'];
    assert.deepEqual(await host.report(), { bytes: 588_895, thrown });
  });

  localTest('sessions live on when their Supervisor is garbage-collected', async (t) => {
    const host = startHost(t, async ({ Supervisor }) => {
      const seen = [];
      await new Promise((resolve) => {
        const restart = { when: 'always', delayMs: 200, stableMs: 120_000 };
        new Supervisor()
          .open('a', { command: 'sh', args: ['-c', 'sleep 0.2; printf alive'], restart })
          .on('pty-data', ({ data }) => seen.push(String(data)))
          .on('pty-exit', ({ next, exitCode }) => (seen.push(exitCode), next === 'gave-up' && resolve()));
        setInterval(globalThis.gc, 50).unref();
      });
      return seen;
    });
    assert.deepEqual(await host.report(), ['alive', 0, 'alive', 0]);
  });

  localTest('a closed session can be garbage-collected', async (t) => {
    const host = startHost(t, async ({ Supervisor }) => {
      const supervisor = new Supervisor();
      const closed = await (async () => {
        const session = supervisor.open('a', { command: 'cat', launch: () => ({}) }).on('pty-data', () => {});
        await session.started();
        await session.close();
        return new WeakRef(session);
      })();
      await new Promise((resolve) => setTimeout(resolve, 10));
      globalThis.gc();
      return [closed.deref() === undefined, supervisor.list()];
    });
    assert.deepEqual(await host.report(), [true, []]);
  });

  localTest('worker threads run supervisors at once, share the count of epochs, and may be terminated', async (t) => {
    const host = startHost(
      t,
      async ({ Supervisor, file }) => {
        const { Worker } = await import('node:worker_threads');
        const { once } = await import('node:events');
        const main = new Supervisor().open('a', { command: 'cat', raw: true });
        const epochs = [(await main.started()).epoch];
        const outputs = [];
        for (let round = 0; round < 2; round += 1) {
          await Promise.all(
            ['x', 'y', 'z'].map(async (name) => {
              const worker = new Worker(file, { env: { ...process.env, WORKER_NAME: name }, execArgv: [] });
              const [report] = await once(worker, 'message');
              epochs.push(...report.epochs);
              outputs.push(report.text === name.repeat(3));
              await worker.terminate();
            }),
          );
        }
        const echo = once(main, 'pty-data');
        main.write('!');
        const [{ data }] = await echo;
        await main.close();
        return { epochs, outputs, main: String(data) };
      },
      { input: { file: fixture('busy-worker.mjs') } },
    );
    const { epochs, outputs, main } = await host.report();
    assert.deepEqual([new Set(epochs).size, outputs, main], [19, Array(6).fill(true), '!']);
  });

  localTest('logs never hold input, output, arguments or environment values', async (t) => {
    const host = startHost(
      t,
      async ({ Supervisor }) => {
        const supervisor = new Supervisor().on('pty-data', () => {});
        const secrets = { args: ['-c', 'read line; echo "$line $KEY" | tr a-z A-Z', 'secret'], env: { KEY: 'secret' } };
        const session = supervisor.open('a', {
          command: 'sh',
          ...secrets,
          launch: () => secrets,
          restart: 'on-failure',
        });
        session.write('secret\n');
        await session.ended();
        await supervisor
          .open('b', { command: 'no-such-program', ...secrets })
          .ended()
          .catch(() => {});
        await supervisor.close();
        return 'done';
      },
      { env: { PTYVISOR_LOG: 'trace', INHERITED: 'secret' } },
    );
    await host.report();
    assert.notEqual(host.stderr, '');
    assert.doesNotMatch(host.stderr, /secret|115, 101, 99/i);
  });

  localTest('without PTYVISOR_LOG nothing is printed', async (t) => {
    const host = startHost(
      t,
      async ({ Supervisor }) => {
        const supervisor = new Supervisor();
        supervisor.open('a', { command: 'no-such-program' });
        await supervisor.open('b', { command: 'false' }).ended();
      },
      { env: { PTYVISOR_LOG: undefined } },
    );
    assert.deepEqual([(await host.exit()).code, host.stdout, host.stderr], [0, '', '']);
  });
});
