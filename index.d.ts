// Generated from js/ by `npm run types`.
/// <reference types="node" />
/// <reference lib="esnext.disposable" />

import { EventEmitter } from 'node:events';
import { Duplex, Stream } from 'node:stream';

/** Which daemon: this user's of that name, or the one at that path. */
export type Daemon = {
  name: string;
} | {
  socket: string;
};
export type Json = null | boolean | number | string | Json[] | {
  [key: string]: Json;
};
export type Mode = "fresh" | "resume";
export interface Launch {
  /** The user's shell by default. No shell parses it, so arguments belong in `args`. */
  command?: string;
  args?: string[];
  cwd?: string;
  /** Added to `baseEnv`. A value of `undefined` removes the variable. */
  env?: Record<string, string | undefined>;
}
export interface SessionSpec extends Launch {
  /** Laid over the spec for a start in `resume` mode. Its `args` replace the spec's. */
  resume?: Launch;
  /** Called before each start. What it returns is laid over everything else. */
  launch?: (start: Start) => Launch | Promise<Launch>;
  /** `never` by default. */
  restart?: "never" | "on-failure" | "always" | RestartPolicy;
  /** From 1 to 2000; 80 by default. */
  cols?: number;
  /** From 1 to 2000; 24 by default. */
  rows?: number;
  /** The variables to start from: this process's (the default), a login shell's, or only those that are named. */
  baseEnv?: "inherit" | "login" | string[];
  /** Turns off echo, line editing, the line limit and newline translation, for a worker that speaks a protocol. */
  raw?: boolean;
  /** How long a process has between SIGTERM and SIGKILL; 2000 by default. */
  graceMs?: number;
  /** `end` (the default) ends every descendant. `keep` spares those that outlive a closed terminal window. */
  descendants?: "end" | "keep";
  /** Closes the session when it has gone this long without a view. */
  unviewedTimeoutMs?: number;
  /** With `false` no screen is kept, and the calls that need one throw. */
  screen?: false | ScreenOptions;
  /** Yours; kept with the session. */
  metadata?: Json;
  /** Runs the program on another machine, through the system's `ssh`. */
  ssh?: SshOptions;
  /** Runs the program in tmux, here or on the `ssh` host, where it outlives this process. */
  tmux?: TmuxOptions;
  /** Makes each terminal, in place of a local one: an ssh2 channel, a container's exec stream, a fake. */
  backend?: (start: Start & {
    launch: Launch;
  }) => CustomPty | Promise<CustomPty>;
}
export interface SshOptions {
  /** A name, an address or an alias from the ssh configuration. */
  host: string;
  user?: string;
  port?: number;
  identityFile?: string;
  /** Read in place of `~/.ssh/config`. */
  configFile?: string;
  /** Settings by their ssh_config keywords, such as `{ ProxyJump: 'gate' }`. */
  options?: Record<string, string>;
}
export interface TmuxOptions {
  /** The server, as for `tmux -L`. Give each app its own, so that ids never collide. */
  socketName: string;
}
export interface CustomPty {
  /** Output and input. End it after the last output. */
  stream: Duplex;
  /** A rejection counts as a lost link. */
  exited: Promise<{
    exitCode: number | null;
    signal?: string | null;
  }>;
  resize(cols: number, rows: number): void;
  kill(): void;
  /** Without it, SIGINT, SIGQUIT and SIGTSTP are typed as keys, and SIGHUP, SIGTERM and SIGKILL call `kill`. */
  signal?(name: NodeJS.Signals): void;
  pid?: number;
}
export interface ScreenOptions {
  /** Up to 100,000 lines; 1000 by default. */
  scrollback?: number;
  /** By default queries are answered, unless there is a `pty-data` listener or a stream and no view. */
  answerQueries?: boolean;
  colors?: Colors;
}
/** What a program is told when it asks for the terminal's colours, each as `#rrggbb`. */
export interface Colors {
  foreground: string;
  background: string;
}
export interface RestartPolicy {
  when: "on-failure" | "always";
  /** The wait before a replacement; 500 by default. Each further attempt doubles it, up to 30 s. */
  delayMs?: number;
  /** Living this long earns every attempt back; 5000 by default. */
  stableMs?: number;
  /** How many replacements may follow each other; 1 by default. */
  attempts?: number;
  /** When a resume has failed and no attempt is left, try a fresh start once. */
  freshFallback?: boolean;
}
export interface Start {
  id: string;
  mode: Mode;
  cause: "open" | "restart" | "replace";
  cols: number;
  rows: number;
  previousExit: PtyExit | null;
  /** Fires when the start is cancelled. */
  signal: AbortSignal;
}
/** `waiting` is the delay before a replacement. An `ended` session still has its id and its screen. */
export type SessionState = "starting" | "running" | "stopping" | "waiting" | "ended" | "closed";
export interface PtyStarted {
  type: "pty-started";
  id: string;
  epoch: number;
  pid: number | null;
  mode: Mode;
  cause: Start["cause"];
  cols: number;
  rows: number;
}
export interface PtyData {
  type: "pty-data";
  id: string;
  epoch: number;
  /** How many bytes of this epoch came before `data`. */
  offset: number;
  data: Buffer;
}
export interface PtyExit {
  type: "pty-exit";
  id: string;
  epoch: number;
  /** Null after a signal, or when the process's fate is unknown. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  cause: "exited" | "stopped" | "restarted" | "detached" | "disconnected" | "unreachable";
  /** Whether a start follows. `gave-up` means a crash loop. */
  next: "start" | "none" | "gave-up";
  /** The pids of descendants that SIGKILL did not end, such as another user's. */
  survivors: number[];
}
/** A start that gave no process and so no epoch. The code of a cancelled one is `ABORT_ERR`. */
export interface PtyFailed {
  type: "pty-failed";
  id: string;
  error: {
    code: string;
    message: string;
    path?: string;
  };
}
export interface PtyResize {
  type: "pty-resize";
  id: string;
  epoch: number;
  cols: number;
  rows: number;
}
export interface PtyTitle {
  type: "pty-title";
  id: string;
  epoch: number;
  title: string;
}
export interface PtyCwd {
  type: "pty-cwd";
  id: string;
  epoch: number;
  cwd: string;
}
export interface PtyBell {
  type: "pty-bell";
  id: string;
  epoch: number;
}
export interface SessionClosed {
  type: "session-closed";
  id: string;
}
/** A session has appeared, or its `state` has changed. Views do not get it. */
export interface SessionStateChange {
  type: "session-state";
  id: string;
  state: SessionState;
}
/** From a supervisor alone, after every `session-closed`. It is then closed, and `connect` gives a new one. */
export interface DaemonLost {
  type: "daemon-lost";
  /** `ERR_DAEMON_LOST` if it died, `ERR_DAEMON_SHUT_DOWN`, or `ERR_CUT_OFF` if this process read nothing for 30 s. */
  error: {
    code: string;
    message: string;
    path?: string;
  };
}
export interface PtySnapshot {
  type: "pty-snapshot";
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
export type SessionEvent = PtyStarted | PtyData | PtyExit | PtyFailed | PtyResize | PtyTitle | PtyCwd | PtyBell | SessionClosed;
export type ViewEvent = PtySnapshot | SessionEvent;
/** Events are plain objects that survive `structuredClone`. A session emits its own, a supervisor all of them. */
export type Events = {
  [E in SessionEvent | SessionStateChange | DaemonLost as E["type"]]: [
    E
  ];
};
export interface StartOptions {
  mode?: Mode;
}
export interface WaitOptions {
  /** `now` ignores what is on the screen already. `start` by default. */
  from?: "start" | "now";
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
  paste(text: string, options?: {
    submit?: boolean;
  }): Promise<void>;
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
  text(options?: {
    scrollback?: boolean;
  }): Promise<string>;
  /** Resolves with the matching text, once the screen has shown it. */
  waitFor(pattern: string | RegExp, options?: WaitOptions): Promise<string>;
  /** Replaces the spec's `screen.colors`. */
  setColors(colors: Colors): void;
}
/** Owns sessions, and emits the events of them all. */
export declare class Supervisor extends EventEmitter<Events> implements AsyncDisposable {
  #private;
  constructor();
  /**
   * Joins a daemon, starting it if none runs. Its sessions outlive this process, and `list()` holds those that it
   * already has. Each app names its own daemon, so that ids never collide.
   */
  static connect(daemon: Daemon): Promise<Supervisor>;
  /**
   * The session with this id, with a process running or on its way. It never starts a second one.
   * `mode` applies if this call causes a start: `resume` picks up a conversation from an earlier run of the app.
   */
  open(id: string, spec: SessionSpec, options?: StartOptions): Session;
  get(id: string): Session | undefined;
  list(): Session[];
  /** Ends every session, those in tmux or a daemon too. Resolves when their processes are gone. */
  close(): Promise<void>;
  /** As `close`, except that programs in tmux or in a daemon run on. */
  detach(): Promise<void>;
  /** The same as `detach`. */
  [Symbol.asyncDispose](): Promise<void>;
}
export interface IBasePtyForkOptions {
  /** The program's `TERM`. By default that of `env`, or else `xterm`. */
  name?: string;
  /** 80 by default. */
  cols?: number;
  /** 24 by default. */
  rows?: number;
  cwd?: string;
  /** The program's whole environment. By default this process's. */
  env?: {
    [name: string]: string | undefined;
  };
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
  readonly onExit: IEvent<{
    exitCode: number;
    signal?: number;
  }>;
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
/** node-pty's `spawn`. Only on Windows may `args` be a string, which is a command line that is already quoted. */
export declare function spawn(file?: string, args?: string[] | string, options?: IPtyForkOptions | IWindowsPtyForkOptions): Pty;
/** @deprecated An older name of `spawn`. */
export declare const fork: typeof spawn;
/** @deprecated An older name of `spawn`. */
export declare const createTerminal: typeof spawn;

export {};
