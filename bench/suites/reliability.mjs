// What each library loses and what it leaves behind.
import { setTimeout as sleep } from 'node:timers/promises';
import { LIBRARIES, loadContender } from '../contenders/index.mjs';
import { startHost } from '../support/host.mjs';
import { statusOf, track } from '../support/proc.mjs';
import { READY, shell } from '../support/programs.mjs';

const RUNS = 30;
const PRINTED_BYTES = 20_000;
const LISTENER_MS = 5;

function bytesBeforeExit(spawn) {
  return new Promise((resolve) => {
    let received = 0;
    function onData(data) {
      received += data.length;
      const until = performance.now() + LISTENER_MS;
      while (performance.now() < until);
    }
    spawn(shell(`printf %${PRINTED_BYTES}s x`), { onData, onExit: () => resolve(received) });
  });
}

const lostOutput = {
  contenders: LIBRARIES,
  rounds: 1,
  rows: [{ figure: 'cutShort', label: 'Last output lost to a 5 ms listener', unit: `of ${RUNS} runs`, atMost: 0 }],
  async measure(contender) {
    const spawn = await loadContender(contender);
    let cutShort = 0;
    for (let run = 0; run < RUNS; run++) {
      if ((await bytesBeforeExit(spawn)) !== PRINTED_BYTES) cutShort++;
    }
    return { cutShort };
  },
};

// In every script "$1" is the child under watch: it reports its pid, and ends by itself should all else fail.
const REPORT = `printf "$$${READY}" >&3`;
const SLEEPER = `${REPORT}; exec sleep 60`;
const child = (script, watched = SLEEPER) => shell(`exec 3>&1; ${script}`, watched);
const CHILDREN = {
  plain: child('eval "$1"'),
  ignoresHup: child('trap "" HUP; eval "$1"'),
  ignoresHupAndTerm: child('trap "" HUP TERM; eval "$1"'),
  backgroundJob: child('sh -c "$1" & wait'),
  nohup: child('nohup sh -c "$1" >/dev/null 2>&1 & wait'),
  setsid: child('setsid sh -c "$1" & wait'),
  daemon: child('(env -i setsid sh -c "$1" >/dev/null 2>&1 &); read line'),
  stopped: child('eval "$1"', `${REPORT}; kill -STOP $$`),
};

/** ptyvisor's default grace period, and the second that it allows for SIGKILL. */
const PATIENCE_MS = 3000;

async function eventually(condition) {
  const deadline = performance.now() + PATIENCE_MS;
  while (!condition() && performance.now() < deadline) await sleep(20);
  return condition();
}

/** Each child has its own host: a peer's later children inherit the earlier terminals, and would hold them open. */
async function survives(contender, program, end) {
  const host = await startHost(contender);
  let watched;
  try {
    const [output] = await host.start(program);
    const pid = Number(output.slice(0, -READY.length));
    watched = track(pid);
    if (program === CHILDREN.stopped && !(await eventually(() => statusOf(pid)?.state === 'T'))) {
      throw new Error('the child did not stop itself');
    }
    await end(host);
    return !(await eventually(() => !watched.alive()));
  } finally {
    watched?.kill();
    await host.kill();
  }
}

const KINDS = `of ${Object.keys(CHILDREN).length} kinds`;

const survivors = {
  contenders: LIBRARIES,
  rounds: 1,
  rows: [
    { figure: 'afterStop', label: 'Survivors of a stop', unit: KINDS, atMost: 0 },
    { figure: 'afterKill', label: 'Survivors of SIGKILL to the host', unit: KINDS, atMost: 0 },
  ],
  async measure(contender) {
    const endings = [(host) => host.stop(), (host) => host.kill()];
    const trials = endings.map((end) => Object.values(CHILDREN).map((program) => survives(contender, program, end)));
    // Every trial gets to clean up before the failure of one ends this process.
    await Promise.allSettled(trials.flat());
    const count = async (outcomes) => (await Promise.all(outcomes)).filter(Boolean).length;
    return { afterStop: await count(trials[0]), afterKill: await count(trials[1]) };
  },
};

export const title = 'Reliability';
export const cases = { 'lost-output': lostOutput, survivors };
