// The ways to be shown a session that keeps a screen, and the two jobs that each is timed on.
import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadContender } from '../contenders/index.mjs';
import { inFolder } from './folder.mjs';
import { shell } from './programs.mjs';
import { median } from './statistics.mjs';
import { timed } from './timings.mjs';
import { MB, SIZE, workload } from './workloads.mjs';

// tmux draws its own picture of the output, so its bytes cannot be counted: every timing ends on a marker.
export const READY = '~READY~';
const [DONE, KEY] = ['~DONE~', '#'];
/** A marker is the last thing that a program prints, so an unchanged stream is searched only this far back. */
const TAIL = 64;

export const COMMAND = join(import.meta.dirname, '../../native/ptyvisor');
export const loadSupervisor = async () => (await import('../../dist/index.js')).Supervisor;
export const lacksTmux = () => spawnSync('tmux', ['-V']).error && 'tmux is not installed';

/** Runs `work` with the path of a socket in a new folder. */
export function withSocket(work) {
  process.env.PTYVISOR_DAEMON_IDLE_MS = '1';
  return inFolder((folder) => work(join(folder, 'socket')));
}

const inProcess = async () => new (await loadSupervisor())();
const inDaemon = async (socket) => (await loadSupervisor()).connect({ socket });
const clientOf = (supervisor, session) => ({ write: (text) => session.write(text), stop: () => supervisor.close() });

/** The client takes every byte, which is more than tmux gives its own. */
const listening = (supervise) => async (socket, program, onData) => {
  const supervisor = await supervise(socket);
  const session = supervisor.open('bench', program).on('pty-data', ({ data }) => onData(data.subarray(-TAIL)));
  return clientOf(supervisor, session);
};

const viewing = (supervise) => async (socket, program, onData) => {
  const supervisor = await supervise(socket);
  const session = supervisor.open('bench', program);
  session.attach(({ type, data }) => data && onData(type === 'pty-data' ? data.subarray(-TAIL) : data));
  return clientOf(supervisor, session);
};

async function inTerminal(command, args, onData, stopArgs) {
  const { write } = (await loadContender('node-pty'))({ command, args, ...SIZE }, { onData, onExit() {} });
  return { write, stop: () => spawnSync(command, stopArgs) };
}

const CLIENTS = {
  daemon: listening(inDaemon),
  'in-process': listening(inProcess),
  view: viewing(inProcess),
  'daemon view': viewing(inDaemon),
  command(socket, { command, args }, onData) {
    const run = ['--socket', socket, 'run', 'bench', '--attach', '--', command, ...args];
    return inTerminal(COMMAND, run, onData, ['--socket', socket, 'shutdown']);
  },
  async 'tmux spec'(socket, program, onData) {
    process.env.TMUX_TMPDIR = dirname(socket);
    const supervisor = await inProcess();
    const session = supervisor.open('bench', { ...program, tmux: { socketName: 'bench' } });
    session.on('pty-data', ({ data }) => onData(data));
    return clientOf(supervisor, session);
  },
  tmux(socket, { command, args }, onData) {
    const run = ['-u', '-S', socket, '-f', '/dev/null', 'set', '-g', 'status', 'off', ';', 'new', command, ...args];
    return inTerminal('tmux', run, onData, ['-S', socket, 'kill-server']);
  },
};

/** Calls `work` with `exchange(input, marker)`, which resolves when the client has been sent the marker. */
export function withClient(way, program, work) {
  return withSocket(async (socket) => {
    let tail = '';
    let wanted;
    const sight = (marker) => new Promise((resolve) => (wanted = { marker, resolve }));
    const ready = sight(READY);
    const client = await CLIENTS[way](socket, program, (data) => {
      tail = tail.slice(-READY.length) + data.latin1Slice();
      if (!tail.includes(wanted.marker)) return;
      tail = '';
      wanted.resolve();
    });
    try {
      await ready;
      const exchange = (input, marker) => {
        const seen = sight(marker);
        client.write(input);
        return seen;
      };
      return await work(exchange, socket);
    } finally {
      await client.stop();
    }
  });
}

/** In MB/s of the program's output. */
export async function floodRate(way, kind, megabytes) {
  const { file, bytes } = workload(kind);
  const script = `stty -echo; printf '${READY}'; read go; cat "$@"; printf '\\r${DONE}'; read line`;
  const program = shell(script, ...Array(megabytes).fill(file));
  const { wallMs } = await withClient(way, program, (exchange) => timed(() => exchange('\n', DONE)));
  return ((bytes * megabytes) / MB / wallMs) * 1000;
}

/** The median echo in milliseconds, of keys back to back and 10 ms apart. */
export function echoTimes(way) {
  return withClient(way, shell(`stty raw -echo; printf '${READY}'; exec cat`), async (exchange) => {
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
  });
}
