// Terminals with a screen, against node-pty feeding @xterm/headless with flow control, and against bare node-pty.
import { setTimeout as sleep } from 'node:timers/promises';
import { loadContender } from '../contenders/index.mjs';
import { pssKbOf } from '../support/proc.mjs';
import { shell } from '../support/programs.mjs';
import { median, percentile } from '../support/statistics.mjs';
import { stopAll } from '../support/terminal.mjs';
import { timed } from '../support/timings.mjs';
import { MB, workload } from '../support/workloads.mjs';

const PAIR = 'node-pty+xterm';
const contenders = ['ptyvisor', PAIR];
const HIGHER = { better: 'higher', versus: PAIR };
const LOWER = { better: 'lower', versus: PAIR };
/** The pair stops reading with this many bytes unparsed, and goes on below a quarter of it. */
const HIGH_WATER = 512 * 1024;

// Each gives `open(program, { onTitle, onData }) -> { write, snapshot, stop }`. Without `onData` there is no listener.
const LOADERS = {
  async ptyvisor() {
    const supervisor = new (await import('../../dist/index.js')).Supervisor();
    let opened = 0;
    return (program, { onTitle, onData }) => {
      const session = supervisor.open(`bench-${opened++}`, program).on('pty-title', onTitle);
      return onData ? session.on('pty-data', onData) : session;
    };
  },
  async 'node-pty'() {
    const spawn = await loadContender('node-pty');
    return (program, { onTitle, onData }) => {
      // The signal is the last thing that a program prints before it waits, and the only BEL.
      const listen = (data) => (onData?.(data), data.at(-1) === 0x07 && onTitle());
      return spawn(program, { onData: listen, onExit() {} });
    };
  },
  async [PAIR]() {
    const { spawn } = await import('node-pty');
    const { Terminal } = (await import('@xterm/headless')).default;
    const { SerializeAddon } = (await import('@xterm/addon-serialize')).default;
    const { Unicode11Addon } = (await import('@xterm/addon-unicode11')).default;
    return ({ command, args, cols, rows }, { onTitle, onData }) => {
      const terminal = new Terminal({ cols, rows, scrollback: 1000, allowProposedApi: true });
      const serializer = new SerializeAddon();
      [serializer, new Unicode11Addon()].forEach((addon) => terminal.loadAddon(addon));
      terminal.unicode.activeVersion = '11';
      terminal.onTitleChange(onTitle);
      const pty = spawn(command, args, { cols, rows, encoding: null });
      const exited = new Promise((resolve) => pty.onExit(resolve));
      let [unparsed, paused] = [0, false];
      function pace(change) {
        unparsed += change;
        if (paused ? unparsed >= HIGH_WATER / 4 : unparsed <= HIGH_WATER) return;
        paused = !paused;
        pty[paused ? 'pause' : 'resume']();
      }
      pty.onData((data) => {
        onData?.(data);
        pace(data.length);
        terminal.write(data, () => pace(-data.length));
      });
      const stop = () => (pty.kill(), exited);
      return { write: (text) => pty.write(text), snapshot: () => serializer.serialize(), stop };
    };
  },
};

/** A program sets the title to say that it has got somewhere. When that arrives, the screen is up to date. */
const SIGNAL = String.raw`printf '\033]2;here\007'`;

/** Resolves once each of the programs has signalled. `go()` sends a line and waits for the next signal. */
function openMany(open, program, count, onData) {
  return Promise.all(
    Array.from({ length: count }, async () => {
      let signalled;
      const signal = () => new Promise((resolve) => (signalled = resolve));
      const terminal = open(program, { onTitle: () => signalled(), onData });
      await signal();
      return { terminal, go: () => (terminal.write('\n'), signal()) };
    }),
  );
}

const goAll = (sessions) => Promise.all(sessions.map(({ go }) => go()));

const flooder = (kind, megabytes) =>
  shell(`stty -echo; ${SIGNAL}; read go; cat "$@"; ${SIGNAL}; read end`, ...Array(megabytes).fill(workload(kind).file));

function flood(work, kind, { sessions = 1, megabytesEach, busy = 0, listens = true, target, cpuTarget }) {
  const cpuLabel = `JavaScript thread per MB, ${work}`;
  return {
    contenders,
    rows: [
      { figure: 'rate', label: `Throughput, ${work}`, unit: 'MB/s', ...HIGHER, target },
      ...(busy ? [] : [{ figure: 'cpu', label: cpuLabel, unit: 'ms', ...LOWER, target: cpuTarget }]),
    ],
    async measure(contender) {
      const open = await LOADERS[contender]();
      const spinners = await openMany(open, shell(`${SIGNAL}; while :; do :; done`), busy);
      async function run(megabytes, count) {
        const flooders = await openMany(open, flooder(kind, megabytes), count, listens ? () => {} : undefined);
        const timing = await timed(() => goAll(flooders));
        await stopAll(flooders);
        return timing;
      }
      await run(3, 1); // warms the JIT
      const { wallMs, cpuMs } = await run(megabytesEach, sessions);
      await stopAll(spinners);
      const megabytes = (workload(kind).bytes * megabytesEach * sessions) / MB;
      return { rate: (megabytes / wallMs) * 1000, cpu: cpuMs / megabytes };
    },
  };
}

/** node-pty keeps no screen, and is done when the bytes have arrived. */
function outrun(kind) {
  const withScreen = flood(kind, kind, SIXTEEN);
  const label = `Throughput, 16 floods of ${kind}, beside a peer that keeps no screen`;
  return {
    contenders: ['ptyvisor', 'node-pty'],
    rows: [{ figure: 'rate', label, unit: 'MB/s', ...HIGHER, versus: 'node-pty', target: 1 }],
    measure: withScreen.measure,
  };
}

const echo = {
  contenders,
  rows: [{ figure: 'p95', label: 'Echo beside 8 floods, 95th percentile', unit: 'ms', ...LOWER, target: 1 }],
  async measure(contender) {
    const open = await LOADERS[contender]();
    let echoed;
    const [typist] = await openMany(open, shell(`stty raw -echo; ${SIGNAL}; exec cat`), 1, () => echoed?.());
    const endless = shell(`${SIGNAL}; while cat "$@"; do :; done`, ...Array(20).fill(workload('logs').file));
    const floods = await openMany(open, endless, 8, () => {});
    await sleep(200); // warms the JIT
    const timings = [];
    while (timings.length < 100) {
      await sleep(10);
      const began = performance.now();
      await new Promise((resolve) => ((echoed = resolve), typist.terminal.write('k')));
      timings.push(performance.now() - began);
    }
    await stopAll([typist, ...floods]);
    return { p95: percentile(timings, 0.95) };
  },
};

const snapshot = {
  contenders,
  rows: [
    { figure: 'wall', label: 'Snapshot of a full scrollback', unit: 'ms', ...LOWER, target: 5 },
    { figure: 'cpu', label: 'JavaScript thread per snapshot', unit: 'ms', ...LOWER },
  ],
  async measure(contender) {
    const sessions = await openMany(await LOADERS[contender](), flooder('logs', 1), 1);
    await goAll(sessions);
    const timings = [];
    while (timings.length < 25) timings.push(await timed(() => sessions[0].terminal.snapshot()));
    await stopAll(sessions);
    return { wall: median(timings.map(({ wallMs }) => wallMs)), cpu: median(timings.map(({ cpuMs }) => cpuMs)) };
  },
};

const memory = {
  contenders,
  rounds: 3,
  execArgv: ['--expose-gc'],
  rows: [
    { figure: 'idle', label: 'Host memory a session, idle', unit: 'KB of PSS', ...LOWER, target: 1 },
    { figure: 'full', label: 'Host memory a session, full scrollback', unit: 'KB of PSS', ...LOWER, target: 1 / 1.1 },
  ],
  async measure(contender) {
    const count = 50;
    const open = await LOADERS[contender]();
    // Every cell of every row is written, which is the most that a screen of plain text can take.
    const program = shell(`stty -echo; ${SIGNAL}; read go; printf '%0150000d' 0; ${SIGNAL}; read end`);
    async function settledKb() {
      globalThis.gc();
      await sleep(200); // V8 frees buffers on another thread
      return pssKbOf(process.pid);
    }
    const first = await openMany(open, program, 2);
    await goAll(first);
    const emptyKb = await settledKb();
    const sessions = await openMany(open, program, count);
    const idle = ((await settledKb()) - emptyKb) / count;
    for (const { go } of sessions) await go();
    const full = ((await settledKb()) - emptyKb) / count;
    await stopAll([...first, ...sessions]);
    return { idle, full };
  },
};

const SIXTEEN = { sessions: 16, megabytesEach: 4, target: 2, cpuTarget: 25 };

export const title = 'Terminals with a screen';
export const cases = {
  redraws: flood('one screen of redraws', 'redraws', { megabytesEach: 20, target: 2.5, cpuTarget: 25 }),
  unheard: flood('one screen of redraws, no listener', 'redraws', { megabytesEach: 20, listens: false }),
  'sixteen-logs': flood('16 screens of logs', 'logs', SIXTEEN),
  'sixteen-redraws': flood('16 screens of redraws', 'redraws', SIXTEEN),
  'bare-logs': outrun('logs'),
  'bare-redraws': outrun('redraws'),
  contended: flood('one screen beside two busy processes', 'redraws', { megabytesEach: 10, busy: 2, target: 2 }),
  echo,
  snapshot,
  memory,
};
