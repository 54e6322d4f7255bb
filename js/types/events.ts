import type { Mode, Start } from './spec.js';

/** `waiting` is the delay before a replacement. An `ended` session still has its id and its screen. */
export type SessionState = 'starting' | 'running' | 'stopping' | 'waiting' | 'ended' | 'closed';

export interface PtyStarted {
  type: 'pty-started';
  id: string;
  epoch: number;
  pid: number | null;
  mode: Mode;
  cause: Start['cause'];
  cols: number;
  rows: number;
}

export interface PtyData {
  type: 'pty-data';
  id: string;
  epoch: number;
  /** How many bytes of this epoch came before `data`. */
  offset: number;
  data: Buffer;
}

export interface PtyExit {
  type: 'pty-exit';
  id: string;
  epoch: number;
  /** Null after a signal, or when the process's fate is unknown. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  cause: 'exited' | 'stopped' | 'restarted' | 'detached' | 'disconnected' | 'unreachable';
  /** Whether a start follows. `gave-up` means a crash loop. */
  next: 'start' | 'none' | 'gave-up';
  /** The pids of descendants that SIGKILL did not end, such as another user's. */
  survivors: number[];
}

/** A start that gave no process and so no epoch. The code of a cancelled one is `ABORT_ERR`. */
export interface PtyFailed {
  type: 'pty-failed';
  id: string;
  error: { code: string; message: string; path?: string };
}

export interface PtyResize {
  type: 'pty-resize';
  id: string;
  epoch: number;
  cols: number;
  rows: number;
}

export interface PtyTitle {
  type: 'pty-title';
  id: string;
  epoch: number;
  title: string;
}

export interface PtyCwd {
  type: 'pty-cwd';
  id: string;
  epoch: number;
  cwd: string;
}

export interface PtyBell {
  type: 'pty-bell';
  id: string;
  epoch: number;
}

export interface SessionClosed {
  type: 'session-closed';
  id: string;
}

/** A session has appeared, or its `state` has changed. Views do not get it. */
export interface SessionStateChange {
  type: 'session-state';
  id: string;
  state: SessionState;
}

/** From a supervisor alone, after every `session-closed`. It is then closed, and `connect` gives a new one. */
export interface DaemonLost {
  type: 'daemon-lost';
  /** `ERR_DAEMON_LOST` if it died, `ERR_DAEMON_SHUT_DOWN`, or `ERR_CUT_OFF` if this process read nothing for 30 s. */
  error: { code: string; message: string; path?: string };
}

export interface PtySnapshot {
  type: 'pty-snapshot';
  id: string;
  epoch: number;
  offset: number;
  cols: number;
  rows: number;
  /** Written to a new terminal of this size, it rebuilds the screen as it was at `offset`. */
  data: Buffer;
  state: SessionState;
  /** Why nothing is running, if nothing is. */
  ending: PtyExit | PtyFailed | null;
}

export type SessionEvent =
  PtyStarted | PtyData | PtyExit | PtyFailed | PtyResize | PtyTitle | PtyCwd | PtyBell | SessionClosed;

export type ViewEvent = PtySnapshot | SessionEvent;

/** Events are plain objects that survive `structuredClone`. A session emits its own, a supervisor all of them. */
export type Events = { [E in SessionEvent | SessionStateChange | DaemonLost as E['type']]: [E] };
