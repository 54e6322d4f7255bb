// What Linux says about processes and their threads.
import { readdirSync, readFileSync } from 'node:fs';
import { sum } from './statistics.mjs';

const NEVER_WOKEN = new Int32Array(new SharedArrayBuffer(4));

export const threadsOf = (pid) => readdirSync(`/proc/${pid}/task`);
const readThread = (pid, thread, file) => readFileSync(`/proc/${pid}/task/${thread}/${file}`, 'utf8');

function schedstat(pid, thread) {
  const [cpuNs, , timeslices] = readThread(pid, thread, 'schedstat').split(' ').map(Number);
  return { cpuNs, timeslices };
}

/** The CPU time of a process's main thread alone: for Node, the JavaScript thread. */
export function mainThreadCpuMs(pid = process.pid) {
  // A running thread's total is up to a scheduler tick (1 to 10 ms) stale. Going to sleep settles it.
  if (pid === process.pid) Atomics.wait(NEVER_WOKEN, 0, 0, 0.05);
  return schedstat(pid, pid).cpuNs / 1e6;
}

/** How often any thread of the process has been given a CPU. */
export const wakeUpsOf = (pid) => sum(threadsOf(pid).map((thread) => schedstat(pid, thread).timeslices));

/** Proportional set size: a page shared by n processes counts 1/n for each. */
export const pssKbOf = (pid) => Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]);

export function descendantsOf(pid) {
  const children = threadsOf(pid).flatMap((thread) => readThread(pid, thread, 'children').match(/\d+/g) ?? []);
  return children.map(Number).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Undefined when the process is gone or a zombie. */
export function statusOf(pid) {
  try {
    const [, name, rest] = /\((.*)\) (.*)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    const fields = rest.split(' ');
    return 'ZX'.includes(fields[0]) ? undefined : { name, state: fields[0], startTime: fields[19] };
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return undefined;
    throw error;
  }
}

/** A handle on one running process. It goes by the start time too, so it never takes a reused pid for its own. */
export function track(pid) {
  const startTime = Number.isInteger(pid) && pid > 1 && statusOf(pid)?.startTime;
  if (!startTime) throw new Error(`${pid} is no running process`);
  const alive = () => statusOf(pid)?.startTime === startTime;
  return { alive, kill: () => alive() && process.kill(pid, 'SIGKILL') };
}
