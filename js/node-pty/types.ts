/// <reference types="node" preserve="true" />
// The names are node-pty's, so that a program's type imports move over with the rest.

import type { Stream } from 'node:stream';

export interface IBasePtyForkOptions {
  /** The program's `TERM`. By default that of `env`, or else `xterm`. */
  name?: string;
  /** 80 by default. */
  cols?: number;
  /** 24 by default. */
  rows?: number;
  cwd?: string;
  /** The program's whole environment. By default this process's. */
  env?: { [name: string]: string | undefined };
  /** Of the output, and of the strings written; `utf8` by default. With `null`, output comes as Buffers. */
  encoding?: string | null;
  /** Makes a write of exactly `flowControlPause` or `flowControlResume` call `pause` or `resume` instead. */
  handleFlowControl?: boolean;
  /** XOFF by default. */
  flowControlPause?: string;
  /** XON by default. */
  flowControlResume?: string;
}

export interface IPtyForkOptions extends IBasePtyForkOptions {
  uid?: number;
  gid?: number;
}

/** These are accepted and change nothing: the system's own ConPTY is always used. */
export interface IWindowsPtyForkOptions extends IBasePtyForkOptions {
  useConpty?: boolean;
  useConptyDll?: boolean;
  conptyInheritCursor?: boolean;
}

export interface IDisposable {
  dispose(): void;
}

export interface IEvent<T> {
  (listener: (event: T) => unknown): IDisposable;
}

export interface IPty {
  readonly pid: number;
  readonly cols: number;
  readonly rows: number;
  /** The name of the program in the foreground. */
  readonly process: string;
  handleFlowControl: boolean;
  readonly onData: IEvent<string>;
  /** Follows the last output. After a signal, `exitCode` is 0 and `signal` is its number. Windows has none. */
  readonly onExit: IEvent<{ exitCode: number; signal?: number }>;
  resize(cols: number, rows: number): void;
  /** Does nothing. */
  clear(): void;
  write(data: string | Buffer): void;
  /** Signals the process that was spawned, with SIGHUP by default. On Windows it takes no signal. */
  kill(signal?: string): void;
  /** Holds output back. The program blocks once enough of it waits. */
  pause(): void;
  resume(): void;
}

/** Adds what node-pty has but does not declare. Its events are `data`, `end`, `close` and `exit`. */
export interface Pty extends IPty, Stream {
  /** The terminal's device, such as `/dev/pts/3`. Empty on Windows. */
  readonly ptsName: string;
  /** Our end of the terminal; -1 after the exit, and on Windows. */
  readonly fd: number;
  setEncoding(encoding: string | null): void;
  /** A last write. The program sees no end of input. */
  end(data?: string | Buffer): void;
  /** Hangs up: no more input or output, SIGHUP, and a teardown if the program stays. */
  destroy(): void;
}
