// Programs to run in a terminal. Each prints `READY` first, and runs until its terminal closes:
// some peers drop the last output of a program that exits.
import { SIZE, workload } from './workloads.mjs';

export const READY = '>';

export const shell = (script, ...args) => ({ command: '/bin/sh', args: ['-c', script, 'sh', ...args], ...SIZE });

export const waiter = shell(`printf '${READY}'; read line`);

/** Sends each key back itself, as a shell's line editor or a full-screen program does. */
export const echoer = shell(`stty raw -echo; printf '${READY}'; exec cat`);

/** Waits for a newline and then prints the workload. `bytes` is all that arrives after `READY`. */
export function flooder(kind, megabytes) {
  const { file, bytes } = workload(kind);
  const program = shell(`stty -echo; printf '${READY}'; read go; cat "$@"; read line`, ...Array(megabytes).fill(file));
  return { program, bytes: bytes * megabytes };
}
