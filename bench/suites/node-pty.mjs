// `ptyvisor/node-pty` as node-pty's users run it: with output as strings, and a `spawn` that waits for the pid.
import { readFileSync } from 'node:fs';
import { LIBRARIES, loadContender } from '../contenders/index.mjs';
import { adapt } from '../contenders/like-node-pty.mjs';
import { flooder, waiter } from '../support/programs.mjs';
import { median } from '../support/statistics.mjs';
import { openMany, stopAll } from '../support/terminal.mjs';
import { timed, timeEchoes, timeFlood } from '../support/timings.mjs';
import { MB, workload } from '../support/workloads.mjs';

const PEERS = LIBRARIES.slice(1);
const VERSUS_BEST = { better: 'lower', versus: PEERS };

async function loadWithStrings(contender) {
  const spawn = contender === 'ptyvisor' ? adapt(await import('../../dist/index.js')) : await loadContender(contender);
  return (program, listeners) => spawn({ ...program, encoding: 'utf8' }, listeners);
}

/** A flooder whose `bytes` is the length of the text, which is what a listener of strings counts. */
function textFlooder(kind, megabytes) {
  const { program, bytes } = flooder(kind, megabytes);
  const content = readFileSync(workload(kind).file);
  return { program, bytes: bytes - (content.length - String(content).length) * megabytes };
}

function floods(kind, targets = {}) {
  const [sessions, megabytesEach] = [16, 6];
  const work = `${sessions} floods of ${kind}`;
  const rate = { figure: 'rate', label: `Throughput, ${work}`, unit: 'MB/s', better: 'higher', versus: PEERS };
  const cpu = { figure: 'cpu', label: `JavaScript thread per MB, ${work}`, unit: 'ms', ...VERSUS_BEST };
  return {
    contenders: LIBRARIES,
    rows: [rate, cpu].map((row) => ({ ...row, target: targets[row.figure] })),
    async measure(contender) {
      const spawn = await loadWithStrings(contender);
      await timeFlood(spawn, textFlooder(kind, 4), 1); // warms the JIT
      const { wallMs, cpuMs } = await timeFlood(spawn, textFlooder(kind, megabytesEach), sessions);
      const megabytes = (flooder(kind, megabytesEach).bytes * sessions) / MB;
      return { rate: (megabytes / wallMs) * 1000, cpu: cpuMs / megabytes };
    },
  };
}

const responses = {
  contenders: LIBRARIES,
  rows: [
    { figure: 'start', label: 'Spawn to first output', unit: 'ms', ...VERSUS_BEST },
    { figure: 'echo', label: 'Keystroke to echo, 10 ms apart', unit: 'ms', ...VERSUS_BEST },
  ],
  async measure(contender) {
    const spawn = await loadWithStrings(contender);
    const starts = [];
    while (starts.length < 30) {
      const { result: sessions, wallMs } = await timed(() => openMany(spawn, waiter, 1));
      starts.push(wallMs);
      await stopAll(sessions);
    }
    return { start: median(starts), echo: median(await timeEchoes(spawn, 30, 10)) };
  },
};

export const title = 'The node-pty layer, with strings';
export const cases = {
  'floods-logs': floods('logs', { rate: 1.3, cpu: 5 }),
  'floods-redraws': floods('redraws', { rate: 1.3 }),
  responses,
};
