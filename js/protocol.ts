// JavaScript's view of src/protocol.rs, which explains each part. Rust checks the commands.

import type { PtyExit, PtyFailed, PtyStarted, SessionState, ViewEvent } from './types/events.js';
import type { Launch, Mode, Start } from './types/spec.js';

export type Call = number;
export type Command = string | Record<string, unknown>;
export type Failure = PtyFailed['error'];
export type Size = Pick<Start, 'cols' | 'rows'>;
export type Interest = 'none' | 'undecided' | 'flowing' | 'paused';
export type Result<T> = { Ok: T } | { Err: Failure };

export interface Inspection {
  epoch: number;
  pid: number | null;
  tty: string | null;
  fd: number | null;
  foreground: string | null;
}

export const UNREPORTED_INPUT = 64 * 1024;

export interface Joined {
  kind: 'joined';
  rank: number;
  metadata: string | null;
  hasScreen: boolean;
  title: string;
  lastStart: PtyStarted | null;
  lastExit: PtyExit | null;
  failure: Failure | null;
}

export interface Prepare {
  kind: 'prepare';
  start: number;
  mode: Mode;
  cause: Start['cause'];
}

export type BackendOrder =
  | { type: 'open'; launch: Record<keyof Launch, unknown>; graceMs: number }
  | { type: 'write'; data: Buffer }
  | { type: 'resize'; cols: number; rows: number }
  | { type: 'signal'; signal: NodeJS.Signals }
  | { type: 'taken'; bytes: number }
  | { type: 'kill' };

export type Body =
  | Joined
  | Prepare
  | { kind: 'status' }
  | { kind: 'event'; event: Exclude<ViewEvent, { type: 'pty-snapshot' }> }
  | { kind: 'backend'; start: number; order: BackendOrder }
  | { kind: 'cancel'; start: number }
  | { kind: 'consumed'; bytes: number }
  | { kind: 'reply'; to: Call; result: Result<ViewEvent | string | null> }
  | { kind: 'view'; view: Call; event: ViewEvent }
  | { kind: 'lagging'; view: Call }
  | { kind: 'parted'; cause: PtyExit['cause'] };

export interface Status {
  call: Call;
  state: SessionState;
}

export type Message = Body & Status & { id: string; size: Size };

/** Gives a message's events what travels beside them: the id, and the next of the batch's buffers. */
export function complete(message: Message, nextBuffer: () => Buffer): void {
  if (message.kind === 'backend' && message.order.type === 'write') message.order.data = nextBuffer();
  const events =
    message.kind === 'joined'
      ? [message.lastStart, message.lastExit]
      : message.kind === 'reply'
        ? ['Ok' in message.result ? message.result.Ok : null]
        : ['event' in message ? message.event : null];
  for (const event of events) {
    if (event === null || typeof event === 'string') continue;
    event.id = message.id;
    if (event.type === 'pty-data' || event.type === 'pty-snapshot') event.data = nextBuffer();
    if (event.type === 'pty-snapshot') {
      event.state = message.state;
      if (event.ending) event.ending.id = message.id;
    }
  }
}
