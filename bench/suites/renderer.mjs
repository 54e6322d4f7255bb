// From a program to xterm.js in a sandboxed Electron window, served by the main process.
// `node-pty` forwards each chunk as it comes. `node-pty, paused` adds the flow control that keeps the page's backlog short.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { needsElectron, startElectron } from '../../__test__/support/electron.mjs';
import { tempDir } from '../../__test__/support/files.mjs';
import { echoer, READY, shell, waiter } from '../support/programs.mjs';
import { median } from '../support/statistics.mjs';
import { MB, SIZE, workload } from '../support/workloads.mjs';

const PAUSED = 'node-pty, paused';
const CONTENDERS = ['ptyvisor', 'node-pty', PAUSED];
const LOWER = { better: 'lower', versus: 'node-pty' };

const inApp = (name) => join(import.meta.dirname, '../support/renderer', name);

/** Plays the scenes of support/renderer/page.mjs in a new Electron, each after a run that warms it up. */
async function play(contender, transport, ...scenes) {
  const page = join(tempDir(), 'index.html');
  writeFileSync(page, '<!doctype html><link rel="stylesheet" href="page.css"><body><script src="page.js"></script>');
  await (await import('esbuild')).build({ entryPoints: [inApp('page.mjs')], bundle: true, outdir: join(page, '..') });
  const env = { PTYVISOR_BENCH: JSON.stringify({ page, contender, transport, scenes }) };
  const cleanups = [];
  try {
    return await startElectron({ after: (cleanup) => cleanups.push(cleanup) }, inApp('main.cjs'), { env }).report();
  } finally {
    for (const cleanup of cleanups) cleanup();
  }
}

/** `count` times, `megabytes` of logs at full speed, each time once the last has been drawn. */
function printing(megabytes, count) {
  const { file, bytes } = workload('logs');
  const script = `stty -echo; printf '${READY}'; while read end; do cat "$@"; printf %s "$end"; done`;
  const program = shell(script, ...Array(megabytes).fill(file));
  return { name: 'print', program, count, bytes: bytes * megabytes * count };
}

/** xterm.js throws output away once 50 MB wait, which plain forwarding would run into. */
const flood = () => printing(24, 1);

async function measurePrinting(contender, transport, scene) {
  const [{ result, wallMs, cpuMs, processCpuMs }] = await play(contender, transport, scene);
  const megabytes = scene.bytes / MB;
  return {
    cpu: cpuMs / megabytes,
    processCpu: processCpuMs / megabytes,
    rate: (megabytes / wallMs) * 1000,
    share: (result.bytesWritten / scene.bytes) * 100,
  };
}

const printingRows = (work, target) => [
  { figure: 'cpu', label: `Main thread per MB printed, ${work}`, unit: 'ms', ...LOWER, target },
  { figure: 'processCpu', label: `All threads of the main process per MB printed, ${work}`, unit: 'ms', ...LOWER },
  { figure: 'rate', label: `Until the end is drawn, ${work}`, unit: 'MB/s', ...LOWER, better: 'higher' },
  // A view that falls behind skips to a snapshot, so ptyvisor's other figures have to be read beside this one.
  { figure: 'share', label: `Bytes given to xterm.js, of those printed, ${work}`, unit: '%' },
];

const ECHO = { name: 'echo', program: echoer, count: 50 };
const medians = (results) => results.map(({ result }) => median(result.timings));

// The wait for Electron gives up first, and ends it.
const common = { contenders: CONTENDERS.slice(0, 2), rounds: 3, timeoutMs: 120_000, skip: () => needsElectron().skip };

export const title = 'To xterm.js in an Electron window';
export const cases = {
  flood: {
    ...common,
    contenders: CONTENDERS,
    rows: printingRows('a flood over a port', 5),
    measure: (contender) => measurePrinting(contender, 'port', flood()),
  },
  bursts: {
    ...common,
    rows: printingRows('1 MB bursts over a port', 5),
    measure: (contender) => measurePrinting(contender, 'port', printing(1, 12)),
  },
  interrupt: {
    ...common,
    contenders: CONTENDERS,
    rows: [
      { figure: 'prompt', label: 'Ctrl-C after 0.5 s of `yes`, to the prompt', unit: 'ms', ...LOWER, target: 2 },
      { figure: 'prompt', label: 'The same, against flow control', unit: 'ms', ...LOWER, versus: PAUSED },
    ],
    async measure(contender) {
      const program = { command: '/bin/sh', args: [], env: { PS1: READY, ENV: '' }, ...SIZE };
      const [prompt] = medians(await play(contender, 'port', { name: 'interrupt', program, count: 3 }));
      return { prompt };
    },
  },
  responses: {
    ...common,
    rows: [
      { figure: 'echo', label: 'Keystroke to paint, over a port', unit: 'ms', ...LOWER },
      { figure: 'swap', label: "Exit to the replacement's drawn terminal", unit: 'ms', ...LOWER },
    ],
    async measure(contender) {
      const [echo, swap] = medians(
        await play(contender, 'port', ECHO, { name: 'replace', program: waiter, count: 15 }),
      );
      return { echo, swap };
    },
  },
  'websocket-flood': {
    ...common,
    rows: printingRows('a flood over a WebSocket'),
    measure: (contender) => measurePrinting(contender, 'WebSocket', flood()),
  },
  'websocket-echo': {
    ...common,
    rows: [{ figure: 'echo', label: 'Keystroke to paint, over a WebSocket', unit: 'ms', ...LOWER }],
    measure: async (contender) => ({ echo: medians(await play(contender, 'WebSocket', ECHO))[0] }),
  },
};
