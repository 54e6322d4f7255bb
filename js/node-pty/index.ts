import { expectObject } from '../errors.js';
import { Terminal } from './terminal.js';
import type { IPtyForkOptions, IWindowsPtyForkOptions, Pty } from './types.js';

export type * from './types.js';

/** node-pty's `spawn`. Only on Windows may `args` be a string, which is a command line that is already quoted. */
export function spawn(
  file?: string,
  args?: string[] | string,
  options?: IPtyForkOptions | IWindowsPtyForkOptions,
): Pty {
  expectObject('options', options ?? {});
  return new Terminal(file, args, options ?? {});
}

/** @deprecated An older name of `spawn`. */
export const fork = spawn;

/** @deprecated An older name of `spawn`. */
export const createTerminal = spawn;
