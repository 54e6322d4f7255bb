// node-pty's arguments as a session's spec. The core checks whatever is passed on unchanged.

import { expectObject, outOfRange, wrongType } from '../errors.js';
import type { SessionSpec } from '../types/spec.js';
import type { IPtyForkOptions } from './types.js';

export const IS_WINDOWS = process.platform === 'win32';

const MOST_CELLS = 2000;
/** They describe the terminal that this process runs in. */
const NOT_INHERITED = ['TMUX', 'TMUX_PANE', 'STY', 'WINDOW', 'WINDOWID', 'TERMCAP', 'COLUMNS', 'LINES'];

export interface Spec extends SessionSpec {
  command: string;
  args: string[];
  nodePty?: { uid?: number; gid?: number; utf8?: boolean; commandLine?: string };
}

export function toSpec(file: string | undefined, args: string[] | string | undefined, options: IPtyForkOptions): Spec {
  const isCommandLine = typeof args === 'string';
  if (isCommandLine && !IS_WINDOWS) throw wrongType('args', 'an array (a command line is for Windows only)');
  const cwd = options.cwd || process.cwd();
  const account = (id?: number): number | undefined => (IS_WINDOWS || id === -1 ? undefined : (id ?? undefined));
  return {
    command: file || (IS_WINDOWS ? 'cmd.exe' : 'sh'),
    args: isCommandLine ? [] : (args ?? []),
    cwd,
    baseEnv: [],
    env: environment(options, cwd),
    cols: toCells(options.cols || 80),
    rows: toCells(options.rows || 24),
    descendants: 'keep',
    screen: false,
    nodePty: {
      uid: account(options.uid),
      gid: account(options.gid),
      utf8: namesUtf8(toEncoding(options.encoding)),
      commandLine: isCommandLine ? args : undefined,
    },
  };
}

/** node-pty takes a fraction, which comes of dividing pixels, and any width meant to keep lines from wrapping. */
export function toCells(count: number): number {
  const isSize = typeof count === 'number' && count > 0 && count < Infinity;
  return isSize ? Math.min(Math.trunc(count) || 1, MOST_CELLS) : count;
}

export function toEncoding(encoding: string | null = 'utf8'): BufferEncoding | null {
  if (encoding === '') return 'utf8';
  if (encoding === null || Buffer.isEncoding(encoding)) return encoding;
  throw outOfRange('encoding', `one of Buffer's encodings or null, not ${String(encoding)}`);
}

export function namesUtf8(encoding: string | null): boolean {
  return /^utf-?8$/i.test(encoding ?? '');
}

function environment({ env, name }: IPtyForkOptions, cwd: string): SessionSpec['env'] {
  const given = env ?? process.env;
  expectObject('env', given);
  if (name && typeof name !== 'string') throw wrongType('name', 'a string');

  // The two are the core's defaults.
  const variables: Record<string, string | undefined> = { TERM: undefined, COLORTERM: undefined };
  for (const [variable, value] of Object.entries(given)) {
    const skipped = value === undefined || (given === process.env && NOT_INHERITED.includes(variable));
    if (!skipped) variables[variable] = String(value);
  }
  return IS_WINDOWS ? variables : { ...variables, PWD: cwd, TERM: name || variables.TERM || 'xterm' };
}
