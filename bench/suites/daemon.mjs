// Sessions that outlive their client, each with a screen: the daemon, tmux, and for scale the same supervisor in process.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadContender } from '../contenders/index.mjs';
import { shell } from '../support/programs.mjs';
import { median } from '../support/statistics.mjs';
import { timed } from '../support/timings.mjs';
import { MB, SIZE, workload } from '../support/workloads.mjs';

// tmux draws its own picture of the output, so its bytes cannot be counted: every timing ends on a marker.
const [READY, DONE, KEY] = ['~READY~', '~DONE~', '#'];

const loadSupervisor = async () => (await import('../../dist/index.js')).Supervisor;

/** Runs `work` with the path of a socket in a new folder. */
async function withSocket(work) {
  const folder = mkdtempSync(join(tmpdir(), 'ptyvisor-bench-'));
  process.env.PTYVISOR_DAEMON_IDLE_MS = '1';
  try {
    return await work(join(folder, 'socket'));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The client takes every byte, which is more than tmux gives its own. */
function inSupervisor(supervisor, program, onData) {
  const session = supervisor.open('bench', program).on('pty-data', ({ data }) => onData(data));
  return { write: (text) => session.write(text), stop: () => supervisor.close() };
}

const CLIENTS = {
  daemon: async (socket, ...rest) => inSupervisor(await (await loadSupervisor()).connect({ socket }), ...rest),
  'in-process': async (_, ...rest) => inSupervisor(new (await loadSupervisor())(), ...rest),
  async tmux(socket, { command, args }, onData) {
    const attach = ['-u', '-S', socket, '-f', '/dev/null', 'set', '-g', 'status', 'off', ';', 'new', command, ...args];
    const spawn = await loadContender('node-pty');
    const { write } = spawn({ command: 'tmux', args: attach, ...SIZE }, { onData, onExit() {} });
    return { write, stop: () => spawnSync('tmux', ['-S', socket, 'kill-server']) };
  },
};

/** Calls `work` with `exchange(input, marker)`, which resolves when the client has been sent the marker. */
function withClient(contender, program, work) {
  return withSocket(async (socket) => {
    let tail = '';
    let wanted;
    const sight = (marker) => new Promise((resolve) => (wanted = { marker, resolve }));
    const ready = sight(READY);
    const client = await CLIENTS[contender](socket, program, (data) => {
      // A marker is the last thing that a program prints, though tmux may redraw a screen's worth after it.
      tail = tail.slice(-READY.length) + data.latin1Slice(contender === 'tmux' ? 0 : Math.max(0, data.length - 64));
      if (!tail.includes(wanted.marker)) return;
      tail = '';
      wanted.resolve();
    });
    try {
      await ready;
      return await work((input, marker) => {
        const seen = sight(marker);
        client.write(input);
        return seen;
      });
    } finally {
      await client.stop();
    }
  });
}

const WITH_TMUX = {
  contenders: Object.keys(CLIENTS),
  skip: () => spawnSync('tmux', ['-V']).error && 'tmux is not installed',
};

function flood(kind, megabytes = 24) {
  const rate = { figure: 'rate', unit: 'MB/s', better: 'higher' };
  return {
    ...WITH_TMUX,
    rows: [
      { ...rate, label: `Throughput, ${kind}`, versus: 'tmux', target: 2 },
      { ...rate, label: `Throughput, ${kind}, beside no daemon`, versus: 'in-process', target: 0.7 },
    ],
    async measure(contender) {
      const { file, bytes } = workload(kind);
      const script = `stty -echo; printf '${READY}'; read go; cat "$@"; printf '\\r${DONE}'; read line`;
      const program = shell(script, ...Array(megabytes).fill(file));
      const { wallMs } = await withClient(contender, program, (exchange) => timed(() => exchange('\n', DONE)));
      return { rate: ((bytes * megabytes) / MB / wallMs) * 1000 };
    },
  };
}

const VERSUS_TMUX = { unit: 'ms', better: 'lower', versus: 'tmux' };

const echo = {
  ...WITH_TMUX,
  rows: [
    { figure: 'typed', label: 'Keystroke to echo, 10 ms apart', ...VERSUS_TMUX, target: 1 },
    { figure: 'rapid', label: 'Keystroke to echo, back to back', ...VERSUS_TMUX },
  ],
  measure: (contender) =>
    withClient(contender, shell(`stty raw -echo; printf '${READY}'; exec cat`), async (exchange) => {
      async function echoes(keys, pauseMs) {
        const timings = [];
        while (timings.length < keys) {
          if (pauseMs > 0) await sleep(pauseMs);
          const began = performance.now();
          await exchange(KEY, KEY);
          timings.push(performance.now() - began);
        }
        return median(timings);
      }
      return { rapid: await echoes(300, 0), typed: await echoes(60, 10) };
    }),
};

const joining = {
  contenders: ['daemon'],
  rows: [{ figure: 'wall', label: 'Joining 50 sessions, with snapshots of 1,000 lines each', unit: 'ms' }],
  measure: () =>
    withSocket(async (socket) => {
      const Supervisor = await loadSupervisor();
      const first = await Supervisor.connect({ socket });
      const program = shell(`head -n 1200 "$1"; printf '${READY}'; read line`, workload('logs').file);
      await Promise.all(Array.from({ length: 50 }, (_, index) => first.open(`${index}`, program).waitFor(READY)));
      await first.detach();

      const { result: second, wallMs } = await timed(async () => {
        const supervisor = await Supervisor.connect({ socket });
        await Promise.all(supervisor.list().map((session) => new Promise((shown) => session.attach(shown))));
        return supervisor;
      });
      await second.close();
      return { wall: wallMs };
    }),
};

export const title = 'The daemon';
export const cases = { 'flood-logs': flood('logs'), 'flood-redraws': flood('redraws'), echo, joining };
