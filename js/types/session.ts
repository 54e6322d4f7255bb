import type { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';

import type { Events, PtyExit, PtySnapshot, PtyStarted, SessionState, ViewEvent } from './events.js';
import type { Colors, Json, Mode } from './spec.js';

export interface StartOptions {
  mode?: Mode;
}

export interface WaitOptions {
  /** `now` ignores what is on the screen already. `start` by default. */
  from?: 'start' | 'now';
  /** 30,000 by default. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Session extends EventEmitter<Events> {
  readonly id: string;
  readonly state: SessionState;
  /** The latest process's; 0 until one has started. */
  readonly epoch: number;
  /** Null while no process is running. */
  readonly pid: number | null;
  readonly cols: number;
  readonly rows: number;
  /** As the latest process last set it. Always empty without a screen. */
  readonly title: string;
  readonly metadata: Json;

  /** Returns false, having sent nothing, when there is no process to take it. */
  write(data: string | Uint8Array): boolean;
  /** Sends text the way a terminal pastes it. `submit` then presses Enter. */
  paste(text: string, options?: { submit?: boolean }): Promise<void>;
  resize(cols: number, rows: number): void;
  /** Signals the foreground process group. Returns false when nothing is running. */
  signal(name: NodeJS.Signals): boolean;
  /** Input and output with backpressure, across replacements, until the session ends. Destroying it stops nothing. */
  stream(): Duplex;

  /** The start of the running process, or else of the next. Rejects if that start fails or is cancelled. */
  started(): Promise<PtyStarted>;
  /** The last exit, when the session has ended. Rejects if a start fails, or if no process ever ran. */
  ended(): Promise<PtyExit>;
  /** Replaces the process, in `fresh` mode unless told otherwise. */
  restart(options?: StartOptions): Promise<PtyStarted>;
  /** Ends the process and leaves the session `ended`. */
  stop(): Promise<void>;
  /** Ends the process and frees the id. */
  close(): Promise<void>;
  /** As `close`, except that a program in tmux or in a daemon runs on. */
  detach(): Promise<void>;

  /** Feeds a terminal view a snapshot, then all later events. Call the result to stop. */
  attach(listener: (event: ViewEvent) => void): () => void;
  /** Counts as a view, but is fed nothing: for one that is away for a while. Call the result to stop. */
  retain(): () => void;
  snapshot(): Promise<PtySnapshot>;
  /** The screen as plain text: one line a row, with trailing blanks removed. */
  text(options?: { scrollback?: boolean }): Promise<string>;
  /** Resolves with the matching text, once the screen has shown it. */
  waitFor(pattern: string | RegExp, options?: WaitOptions): Promise<string>;
  /** Replaces the spec's `screen.colors`. */
  setColors(colors: Colors): void;
}
