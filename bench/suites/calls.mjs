// The calls that the core suite leaves out, beside node-pty's: loading, input, resizing, streams and a whole short life.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { loadContender } from '../contenders/index.mjs';
import { flooder, READY, shell, waiter } from '../support/programs.mjs';
import { median } from '../support/statistics.mjs';
import { openMany } from '../support/terminal.mjs';
import { timed } from '../support/timings.mjs';
import { MB, SIZE } from '../support/workloads.mjs';

const require = createRequire(import.meta.url);
const MODULES = { ptyvisor: '../../dist/index.js', 'node-pty': 'node-pty' };
const contenders = Object.keys(MODULES);
const lower = (figure, label, unit) => ({ figure, label, unit, better: 'lower', versus: 'node-pty' });

const load = {
  contenders,
  rows: [lower('wall', '`require`', 'ms')],
  measure: async (contender) => ({ wall: (await timed(() => require(MODULES[contender]))).wallMs }),
};

const life = {
  contenders,
  rows: [lower('wall', 'Start, one byte, exit', 'ms')],
  async measure(contender) {
    const spawn = await loadContender(contender);
    const program = { command: 'printf', args: ['x'], ...SIZE };
    const timings = [];
    while (timings.length < 100) {
      timings.push((await timed(() => new Promise((onExit) => spawn(program, { onData() {}, onExit })))).wallMs);
    }
    return { wall: median(timings) };
  },
};

/** From the first write until the program has read the last. */
function writes(what, count, chunk) {
  return {
    contenders,
    rounds: 3,
    rows: [lower('wall', what, 'ms'), lower('cpu', `JavaScript thread, ${what}`, 'ms')],
    async measure(contender) {
      const script = `stty raw -echo; printf '${READY}'; head -c ${count * chunk.length} >/dev/null; printf .; read line`;
      const [{ terminal, receive }] = await openMany(await loadContender(contender), shell(script), 1);
      const { wallMs, cpuMs } = await timed(() => {
        for (let written = 0; written < count; written++) terminal.write(chunk);
        return receive(1);
      });
      await terminal.stop();
      return { wall: wallMs, cpu: cpuMs };
    },
  };
}

/** Both libraries' own objects, for the calls that the adapters leave out. Resolves when the program is ready. */
async function openDirectly(contender, { command, args, cols, rows }) {
  const library = require(MODULES[contender]);
  if (contender === 'ptyvisor') {
    const session = new library.Supervisor().open('bench', { command, args, cols, rows, screen: false });
    await once(session, 'pty-data');
    return { terminal: session, stream: () => session.stream() };
  }
  const terminal = library.spawn(command, args, { cols, rows, encoding: null });
  await new Promise((ready) => terminal.once('data', ready));
  // node-pty's `pipe` hands on its socket's.
  return { terminal, stream: () => terminal.pipe(new (require('node:stream').PassThrough)()) };
}

const resize = {
  contenders,
  rows: [lower('cpu', 'JavaScript thread per resize', 'µs')],
  async measure(contender) {
    const { terminal } = await openDirectly(contender, waiter);
    const count = 1000;
    const { cpuMs } = await timed(async () => {
      for (let step = 0; step < count; step++) {
        terminal.resize(60 + (step % 60), 40);
        await new Promise(setImmediate);
      }
    });
    return { cpu: (cpuMs * 1000) / count };
  },
};

const stream = {
  contenders,
  rounds: 3,
  rows: [
    { ...lower('rate', '100 MB through `for await` on a stream', 'MB/s'), better: 'higher' },
    lower('cpu', 'JavaScript thread per MB of that', 'ms'),
  ],
  async measure(contender) {
    const { program, bytes } = flooder('logs', 100);
    const opened = await openDirectly(contender, program);
    const { wallMs, cpuMs } = await timed(async () => {
      const output = opened.stream();
      opened.terminal.write('\n');
      let received = 0;
      for await (const chunk of output) if ((received += chunk.length) >= bytes) break;
    });
    return { rate: (bytes / MB / wallMs) * 1000, cpu: cpuMs / (bytes / MB) };
  },
};

export const title = 'Other calls';
export const cases = {
  load,
  life,
  'tiny-writes': writes('50,000 one-byte writes', 50_000, 'k'),
  'large-write': writes('one 20 MB write of lines', 1, `${'k'.repeat(79)}\n`.repeat(MB / 4)),
  'long-line': writes('one 20 MB write of one line', 1, 'k'.repeat(20 * MB)),
  resize,
  stream,
};
