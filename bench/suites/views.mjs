// The other ways to look at a session, beside a tmux client: `attach`, the command, and a spec with `tmux`.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { COMMAND, echoTimes, floodRate, lacksTmux, READY, withClient } from '../support/clients.mjs';
import { shell } from '../support/programs.mjs';
import { median } from '../support/statistics.mjs';
import { timed } from '../support/timings.mjs';
import { workload } from '../support/workloads.mjs';

const BESIDE_TMUX = { contenders: ['ptyvisor', 'tmux'], rounds: 3, skip: lacksTmux };
const lower = (figure, label) => ({ figure, label, unit: 'ms', better: 'lower', versus: 'tmux' });

function looking(way, name) {
  return {
    ...BESIDE_TMUX,
    rows: [
      { figure: 'rate', label: `${name}: a flood of logs`, unit: 'MB/s', better: 'higher', versus: 'tmux' },
      lower('typed', `${name}: keystroke to echo`),
    ],
    async measure(contender) {
      const client = contender === 'tmux' ? 'tmux' : way;
      return { rate: await floodRate(client, 'logs', 16), ...(await echoTimes(client)) };
    },
  };
}

const LAUNCHER = join(import.meta.dirname, '../../dist/cli.js');
const ACTIONS = {
  ptyvisor: (socket) => ({
    list: [COMMAND, '--socket', socket, 'ls'],
    text: [COMMAND, '--socket', socket, 'text', 'bench', '--scrollback'],
    send: [COMMAND, '--socket', socket, 'send', 'bench', 'k'],
    launched: [process.execPath, LAUNCHER, '--socket', socket, 'ls'],
  }),
  tmux: (socket) => ({
    list: ['tmux', '-S', socket, 'ls'],
    text: ['tmux', '-S', socket, 'capture-pane', '-p', '-S', '-1000'],
    send: ['tmux', '-S', socket, 'send-keys', 'k'],
    launched: ['tmux', '-S', socket, 'ls'],
  }),
};

const actions = {
  ...BESIDE_TMUX,
  rows: [
    lower('list', '`ptyvisor ls`'),
    lower('text', '`ptyvisor text --scrollback`'),
    lower('send', '`ptyvisor send`'),
    lower('launched', "`ptyvisor ls` through npm's launcher, which is Node"),
  ],
  measure(contender) {
    const program = shell(`head -n 1200 "$1"; printf '${READY}'; read line`, workload('logs').file);
    return withClient(contender === 'tmux' ? 'tmux' : 'command', program, async (_, socket) => {
      const figures = {};
      for (const [figure, [command, ...args]] of Object.entries(ACTIONS[contender](socket))) {
        const timings = [];
        while (timings.length < 15) timings.push((await timed(() => execFileSync(command, args))).wallMs);
        figures[figure] = median(timings);
      }
      return figures;
    });
  },
};

export const title = 'Views and the command';
export const cases = {
  attach: looking('view', '`attach`'),
  'daemon-attach': looking('daemon view', '`attach` on a daemon'),
  command: looking('command', '`ptyvisor attach`'),
  tmux: looking('tmux spec', 'A spec with `tmux`'),
  actions,
};
