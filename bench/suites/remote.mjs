// Sessions over a real sshd on loopback, and in tmux, beside the plain commands and the ssh2 package.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { SSHD, startSshd } from '../../__test__/remote/support/sshd.mjs';
import { loadContender } from '../contenders/index.mjs';
import { lacksTmux, loadSupervisor } from '../support/clients.mjs';
import { inFolder } from '../support/folder.mjs';
import { flooder, shell, waiter } from '../support/programs.mjs';
import { median } from '../support/statistics.mjs';
import { openCounted } from '../support/terminal.mjs';
import { timed, timeFlood } from '../support/timings.mjs';
import { MB, SIZE } from '../support/workloads.mjs';

const commandLine = ({ command, args }) =>
  [command, ...args].map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
const sshArgs = ({ ssh }, program) => ['-tt', '-F', ssh.configFile, ssh.host, commandLine(program)];

/** Each takes the server, and gives a `spawn` like those in `contenders/`. */
const CLIENTS = {
  async ptyvisor({ ssh }) {
    const open = await loadContender('ptyvisor');
    return (program, listeners) => open({ ...program, ssh }, listeners);
  },
  // Into a pipe, which is faster than any terminal.
  'ssh -tt': (sshd) => (program, listeners) => {
    const child = spawn('ssh', sshArgs(sshd, program), { stdio: ['pipe', 'pipe', 'ignore'] });
    child.on('exit', listeners.onExit).stdout.on('data', listeners.onData);
    return { write: (text) => child.stdin.write(text), stop: () => (child.kill(), once(child, 'exit')) };
  },
  async 'ssh -tt in node-pty'(sshd) {
    const open = await loadContender('node-pty');
    return (program, listeners) => open({ ...program, command: 'ssh', args: sshArgs(sshd, program) }, listeners);
  },
  async ssh2(sshd) {
    const { Client } = (await import('ssh2')).default;
    return (program, { onData, onExit }) => {
      const client = new Client().connect(sshd.ssh2);
      let stream;
      client.on('ready', () => {
        client.setNoDelay(true).exec(commandLine(program), { pty: SIZE }, (error, channel) => {
          if (error) throw error;
          stream = channel.on('data', onData).on('close', onExit);
        });
      });
      return { write: (text) => stream.write(text), stop: () => once(client.end(), 'close') };
    };
  },
};

const withSshd = (work) =>
  inFolder(async (folder) => {
    const sshd = await startSshd(folder);
    try {
      return await work(sshd);
    } finally {
      await sshd.down();
    }
  });

const skip = () => !existsSync(SSHD) && 'sshd is not installed';

const flood = {
  contenders: Object.keys(CLIENTS),
  skip,
  rows: [
    { figure: 'rate', label: 'Throughput over ssh', unit: 'MB/s', better: 'higher', versus: 'ssh -tt', target: 0.9 },
    { figure: 'cpu', label: 'JavaScript thread, over ssh', unit: 'ms/MB', better: 'lower', versus: 'ssh2', target: 10 },
  ],
  measure: (contender) =>
    withSshd(async (sshd) => {
      const flooding = flooder('logs', 48);
      const { wallMs, cpuMs } = await timeFlood(await CLIENTS[contender](sshd), flooding, 1);
      return { rate: (flooding.bytes / MB / wallMs) * 1000, cpu: cpuMs / (flooding.bytes / MB) };
    }),
};

async function timeStart(open) {
  const began = performance.now();
  const { terminal, ready } = openCounted(open, waiter);
  await ready;
  const took = performance.now() - began;
  await terminal.stop();
  return took;
}

const start = {
  contenders: ['ptyvisor', 'ssh -tt'],
  skip,
  rows: [
    { figure: 'wall', label: 'Start over ssh, to the first byte', unit: 'ms', better: 'lower', versus: 'ssh -tt' },
    { figure: 'added', label: 'What a start adds to `ssh -tt`', unit: 'ms', atMost: 50 },
  ],
  measure: (contender) =>
    withSshd(async (sshd) => {
      const [own, plain] = [await CLIENTS[contender](sshd), CLIENTS['ssh -tt'](sshd)];
      const pairs = [];
      while (pairs.length < 7) pairs.push([await timeStart(own), await timeStart(plain)]);
      const added = contender === 'ptyvisor' ? median(pairs.map(([ours, theirs]) => ours - theirs)) : undefined;
      return { wall: median(pairs.map(([wall]) => wall)), added };
    }),
};

const SHOWN = '~shown~';

const attach = {
  contenders: ['ptyvisor', 'tmux attach'],
  skip: lacksTmux,
  rows: [
    {
      figure: 'wall',
      label: 'Joining a program in tmux, to its screen',
      unit: 'ms',
      better: 'lower',
      versus: 'tmux attach',
    },
  ],
  measure: (contender) =>
    inFolder(async (folder) => {
      process.env.TMUX_TMPDIR = folder;
      const supervisor = new (await loadSupervisor())();
      const spec = { ...shell(`seq 100; printf '${SHOWN}'; read line`), tmux: { socketName: 'bench' } };
      const inNodePty = await loadContender('node-pty');
      const JOINS = {
        ptyvisor(onData) {
          const session = supervisor.open('bench', spec).on('pty-data', ({ data }) => onData(data));
          return () => session.detach();
        },
        'tmux attach': (onData) =>
          inNodePty({ command: 'tmux', args: ['-u', '-L', 'bench', 'attach'], ...SIZE }, { onData, onExit() {} }).stop,
      };
      async function timeJoin(join) {
        let [text, leave] = [''];
        const { wallMs } = await timed(
          () => new Promise((resolve) => (leave = join((data) => (text += data).includes(SHOWN) && resolve()))),
        );
        await leave();
        return wallMs;
      }
      try {
        await timeJoin(JOINS.ptyvisor);
        const timings = [];
        while (timings.length < 9) timings.push(await timeJoin(JOINS[contender]));
        return { wall: median(timings) };
      } finally {
        await supervisor.open('bench', spec).close();
        spawnSync('tmux', ['-L', 'bench', 'kill-server']);
      }
    }),
};

export const title = 'SSH and tmux';
export const cases = { flood, start, attach };
