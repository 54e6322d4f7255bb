// Signals and exits, between node-pty's terms and the core's.

import { constants } from 'node:os';

import type { PtyExit } from '../types/events.js';

/** `STATUS_CONTROL_C_EXIT`. node-pty gives Windows' exit codes as signed numbers. */
const ENDED_BY_CONSOLE = 0xc000013a | 0;

/** The core takes signals by name, and refuses those that it does not know. */
export function signalName(signal: string | number): NodeJS.Signals {
  const name = Object.entries(constants.signals).find(([, number]) => number === signal)?.[0];
  return (name ?? String(signal)) as NodeJS.Signals;
}

/** An end that has no code and no signal to show must not look like success. */
export function toExit({ exitCode, signal }: PtyExit, onWindows: boolean): { exitCode: number; signal?: number } {
  if (onWindows) return { exitCode: (exitCode ?? (signal && signal !== 'SIGKILL' ? ENDED_BY_CONSOLE : 1)) | 0 };
  if (!signal) return { exitCode: exitCode ?? 1, signal: 0 };
  // A real-time signal has no name but its number, as in `SIG34`.
  return { exitCode: 0, signal: constants.signals[signal] ?? Number(signal.slice('SIG'.length)) };
}
