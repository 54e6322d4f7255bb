// Sessions that outlive their client, each with a screen: the daemon, tmux, and for scale the same supervisor in process.
import { echoTimes, floodRate, lacksTmux, loadSupervisor, READY, withSocket } from '../support/clients.mjs';
import { shell } from '../support/programs.mjs';
import { timed } from '../support/timings.mjs';
import { workload } from '../support/workloads.mjs';

const WITH_TMUX = { contenders: ['daemon', 'in-process', 'tmux'], skip: lacksTmux };

function flood(kind) {
  const rate = { figure: 'rate', unit: 'MB/s', better: 'higher' };
  return {
    ...WITH_TMUX,
    rows: [
      { ...rate, label: `Throughput, ${kind}`, versus: 'tmux', target: 2 },
      { ...rate, label: `Throughput, ${kind}, beside no daemon`, versus: 'in-process', target: 0.7 },
    ],
    measure: async (contender) => ({ rate: await floodRate(contender, kind, 24) }),
  };
}

const VERSUS_TMUX = { unit: 'ms', better: 'lower', versus: 'tmux' };

const echo = {
  ...WITH_TMUX,
  rows: [
    { figure: 'typed', label: 'Keystroke to echo, 10 ms apart', ...VERSUS_TMUX, target: 1 },
    { figure: 'rapid', label: 'Keystroke to echo, back to back', ...VERSUS_TMUX },
  ],
  measure: echoTimes,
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
