import { findBinaries, loadAddon } from './binaries.js';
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
  write(id: string, call: Call, epoch: number | null, data: string | Uint8Array): number;
  inspect(id: string): string;
  take(): [json: string, ...buffers: Buffer[]];
  keepAlive(alive: boolean): void;
  disconnect(): void;
}

interface Addon {
  Link: {
    new (binaries: string, doorbell: () => void): Link;
    toDaemon(binaries: string, whereabouts: { daemon: unknown; host: unknown }, doorbell: () => void): Link;
  };
}

export const binaries: string = findBinaries();
export const addon = loadAddon(binaries) as Addon;
