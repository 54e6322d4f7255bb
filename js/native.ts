import { join } from 'node:path';

import type { Call, Command } from './protocol.js';

interface Request {
  id: string;
  call: Call;
  command: Command;
}

/** See src/node. */
export interface Link {
  send(request: Request): void;
  check(request: Request): void;
  write(id: string, call: Call, epoch: number | null, data: string | Uint8Array): void;
  take(): [json: string, ...buffers: Buffer[]];
  keepAlive(alive: boolean): void;
}

interface Addon {
  Link: new (binaries: string, doorbell: () => void) => Link;
}

/** The folder that holds the addon and its executables. */
export const binaries: string = join(__dirname, '..', 'native');

// eslint-disable-next-line @typescript-eslint/no-require-imports -- an addon cannot be imported
export const addon: Addon = require(join(binaries, 'ptyvisor.node'));
