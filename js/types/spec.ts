import type { Duplex } from 'node:stream';

import type { PtyExit } from './events.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export type Mode = 'fresh' | 'resume';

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
  restart?: 'never' | 'on-failure' | 'always' | RestartPolicy;
  /** From 1 to 2000; 80 by default. */
  cols?: number;
  /** From 1 to 2000; 24 by default. */
  rows?: number;
  /** The variables to start from: this process's (the default), a login shell's, or only those that are named. */
  baseEnv?: 'inherit' | 'login' | string[];
  /** Turns off echo, line editing, the line limit and newline translation, for a worker that speaks a protocol. */
  raw?: boolean;
  /** How long a process has between SIGTERM and SIGKILL; 2000 by default. */
  graceMs?: number;
  /** `end` (the default) ends every descendant. `keep` spares those that outlive a closed terminal window. */
  descendants?: 'end' | 'keep';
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
  backend?: (start: Start & { launch: Launch }) => CustomPty | Promise<CustomPty>;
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
  exited: Promise<{ exitCode: number | null; signal?: string | null }>;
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
  when: 'on-failure' | 'always';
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
  cause: 'open' | 'restart' | 'replace';
  cols: number;
  rows: number;
  previousExit: PtyExit | null;
  /** Fires when the start is cancelled. */
  signal: AbortSignal;
}
