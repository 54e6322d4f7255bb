// Processes as /proc shows them.
import { readdirSync, readFileSync } from 'node:fs';
import { until } from './waiting.mjs';

/** `{ pid, name, state, parent, group, cpuTicks, born }`, or null when no process has this pid. */
export function processInfo(pid) {
  if (!Number.isInteger(pid) || pid <= 0) throw new TypeError(`not a pid: ${pid}`);
  let stat;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return null;
    throw error;
  }
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  return {
    pid,
    name: stat.slice(stat.indexOf('(') + 1, nameEnd),
    state: fields[0],
    parent: Number(fields[1]),
    group: Number(fields[2]),
    cpuTicks: Number(fields[11]) + Number(fields[12]),
    born: Number(fields[19]),
  };
}

/** Takes a pid, or an earlier `processInfo`, which a reused pid cannot fool. A zombie is not alive. */
export function isAlive(target) {
  const now = processInfo(target?.pid ?? target);
  return now !== null && !'ZX'.includes(now.state) && now.born === (target.born ?? now.born);
}

/** Resolves once none of these pids or `processInfo`s is alive. */
export function gone(...targets) {
  return until(() => !targets.some(isAlive), `the end of ${JSON.stringify(targets)}`);
}

function allProcesses() {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0)
    .map(processInfo)
    .filter(Boolean);
}

/** The `processInfo` of everything below `pid`, zombies included. */
export function descendantsOf(pid, among = allProcesses()) {
  return among.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, among)]);
}

const ours = new WeakSet();

/**
 * The `processInfo` of a live process that descends from `ancestor` (default: this process; a test's daemon is another
 * choice), which `signalOwn` then accepts even after it has been orphaned.
 */
export function own(pid, ancestor = process.pid) {
  const info = processInfo(pid);
  let above = info;
  while (above && above.parent > 1 && above.parent !== ancestor) above = processInfo(above.parent);
  if (ancestor <= 1 || above?.parent !== ancestor) throw new Error(`process ${pid} does not descend from ${ancestor}`);
  ours.add(info);
  return info;
}

/** Signals a process that `own` has vouched for, if it is still that process. Tests signal nothing else. */
export function signalOwn(info, signal = 'SIGKILL') {
  if (!ours.has(info)) throw new TypeError('signalOwn takes what own() returned');
  try {
    if (isAlive(info)) process.kill(info.pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

const figure = (pid, file, name) =>
  Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/${file}`, 'latin1'))[1]);

/** How much a process has written so far, to any file. */
export const bytesWritten = (pid) => figure(pid, 'io', 'wchar');

/** What a process holds. `privateKb` does not change, as `pssKb` does, when other processes come to share its files. */
export function footprint(pid = process.pid) {
  return {
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    threads: readdirSync(`/proc/${pid}/task`).length,
    pssKb: figure(pid, 'smaps_rollup', 'Pss'),
    privateKb: figure(pid, 'status', 'RssAnon'),
  };
}
