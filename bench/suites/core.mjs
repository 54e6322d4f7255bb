// Bare terminals, with a listener on and no screen: output, starts, echo and the cost of doing nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { LIBRARIES, loadContender } from '../contenders/index.mjs';
import { buildNative, nativeEchoesMs, nativeFloodMs } from '../contenders/native.mjs';
import { startHost } from '../support/host.mjs';
import { descendantsOf, pssKbOf, statusOf, threadsOf, wakeUpsOf } from '../support/proc.mjs';
import { echoer, flooder, waiter } from '../support/programs.mjs';
import { median, sum } from '../support/statistics.mjs';
import { openMany, stopAll } from '../support/terminal.mjs';
import { timed, timeEchoes, timeFlood } from '../support/timings.mjs';
import { MB } from '../support/workloads.mjs';

const WITH_NATIVE = { contenders: [...LIBRARIES, 'native'], prepare: buildNative };
const VERSUS_NODE_PTY = { better: 'lower', versus: 'node-pty' };

function flood(kind, { sessions, megabytesEach, ...goal }) {
  const work = `${sessions === 1 ? 'one flood' : `${sessions} floods`} of ${kind}`;
  return {
    ...WITH_NATIVE,
    rows: [
      { figure: 'rate', label: `Throughput, ${work}`, unit: 'MB/s', better: 'higher', ...goal },
      { figure: 'cpu', label: `JavaScript thread per MB, ${work}`, unit: 'ms', ...VERSUS_NODE_PTY, target: 10 },
    ],
    async measure(contender) {
      const job = flooder(kind, megabytesEach);
      const megabytes = (job.bytes * sessions) / MB;
      if (contender === 'native') return { rate: (megabytes / nativeFloodMs(job, sessions)) * 1000 };

      const spawn = await loadContender(contender);
      await timeFlood(spawn, flooder(kind, 4), 1); // warms the JIT
      const { wallMs, cpuMs } = await timeFlood(spawn, job, sessions);
      return { rate: (megabytes / wallMs) * 1000, cpu: cpuMs / megabytes };
    },
  };
}

const ONE = { sessions: 1, megabytesEach: 24, versus: 'native', target: 0.9 };
const SIXTEEN = { sessions: 16, megabytesEach: 6, versus: 'node-pty', target: 1.4 };

const starts = {
  contenders: LIBRARIES,
  rows: [
    { figure: 'cpu', label: 'JavaScript thread per start, 512 MB host', unit: 'ms', ...VERSUS_NODE_PTY, target: 15 },
    { figure: 'wall', label: '50 starts to first output, 512 MB host', unit: 'ms', ...VERSUS_NODE_PTY, target: 2 },
  ],
  async measure(contender) {
    const count = 50;
    // Filled, because a fork pays only for pages that have been touched; global, so that it is not collected.
    globalThis.ballast = Buffer.alloc(512 * 2 ** 20, 1);
    const spawn = await loadContender(contender);
    await stopAll(await openMany(spawn, waiter, 5));
    const { result: sessions, wallMs, cpuMs } = await timed(() => openMany(spawn, waiter, count));
    await stopAll(sessions);
    return { cpu: cpuMs / count, wall: wallMs };
  },
};

const echo = {
  ...WITH_NATIVE,
  rows: [
    { figure: 'typed', label: 'Keystroke to echo, 10 ms apart', unit: 'ms', ...VERSUS_NODE_PTY, target: 1 },
    { figure: 'rapid', label: 'Keystroke to echo, back to back', unit: 'ms', ...VERSUS_NODE_PTY },
  ],
  async measure(contender) {
    const spawn = contender !== 'native' && (await loadContender(contender));
    const echoes = (...pace) => (spawn ? timeEchoes(spawn, ...pace) : nativeEchoesMs(echoer, ...pace));
    const rapid = median(await echoes(300, 0));
    return { rapid, typed: median(await echoes(30, 10)) };
  },
};

/** The host and whatever it runs beside the programs themselves, such as ptyvisor's keepers. */
const machineryOf = (host) => [host.pid, ...descendantsOf(host.pid).filter((pid) => statusOf(pid)?.name !== 'sh')];

const idle = {
  contenders: LIBRARIES,
  rounds: 1,
  rows: [
    { figure: 'threads', label: 'Host threads at 500 idle sessions' },
    { figure: 'addedThreads', label: 'Threads added from 100 to 500 sessions', atMost: 0 },
    { figure: 'wakeUps', label: 'Wake-ups in 1 s at 500 idle sessions', atMost: 0 },
    { figure: 'memory', label: 'Memory a session, keeper included', unit: 'KB of PSS', atMost: 150 },
  ],
  async measure(contender) {
    // V8 would otherwise collect garbage on a timer of its own, which is no library's doing.
    const host = await startHost(contender, ['--no-memory-reducer']);
    try {
      const emptyKb = pssKbOf(host.pid);
      await host.start(waiter, 100);
      const threadsAtFirst = threadsOf(host.pid).length;
      await host.start(waiter, 400);
      await sleep(300); // the last start's aftermath is not idleness

      const machinery = machineryOf(host);
      const wakeUpsBefore = sum(machinery.map(wakeUpsOf));
      await sleep(1000);
      const wakeUps = sum(machinery.map(wakeUpsOf)) - wakeUpsBefore;
      const threads = threadsOf(host.pid).length;
      const memory = (sum(machinery.map(pssKbOf)) - emptyKb) / 500;
      await host.stop();
      return { threads, addedThreads: threads - threadsAtFirst, wakeUps, memory };
    } finally {
      await host.kill();
    }
  },
};

export const title = 'Terminals without a screen';
export const cases = {
  'flood-logs': flood('logs', ONE),
  'flood-redraws': flood('redraws', ONE),
  'floods-logs': flood('logs', SIXTEEN),
  'floods-redraws': flood('redraws', SIXTEEN),
  starts,
  echo,
  idle,
};
