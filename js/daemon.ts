import { expectObject, wrongValue } from './errors.js';
import { addon, binaries, type Link } from './native.js';
import type { Failure } from './protocol.js';
import { surroundings } from './session/spec.js';
import type { SessionSpec } from './types/spec.js';

/** Which daemon: this user's of that name, or the one at that path. */
export type Daemon = { name: string } | { socket: string };

/** @internal See `Notice` in src/node/inbox.rs. */
export type Notice = { kind: 'connected' } | { kind: 'lost'; error: Failure };

/** @internal */
export class DaemonLink {
  #pending: { resolve(): void; reject(error: Error): void; ranks: Map<string, number> } | undefined;
  #link: Link | undefined;
  readonly connected = new Promise<void>((resolve, reject) => (this.#pending = { resolve, reject, ranks: new Map() }));

  constructor(private readonly daemon: Daemon) {
    expectObject('daemon', daemon);
  }

  open(doorbell: () => void): Link {
    return (this.#link = addon.Link.toDaemon(binaries, { daemon: this.daemon, host: surroundings() }, doorbell));
  }

  /** Only while connecting. Later sessions are heard of in the order of their opening. */
  noteRank(id: string, rank: number): void {
    this.#pending?.ranks.set(id, rank);
  }

  rankOf(id: string): number {
    return this.#pending?.ranks.get(id) ?? 0;
  }

  /** Decides `connected`. Only the first call counts. */
  settle(error?: Error): void {
    if (error) this.#pending?.reject(error);
    else this.#pending?.resolve();
    this.#pending = undefined;
  }

  close(): void {
    this.#link?.disconnect();
  }
}

/** @internal */
export function refuseFunctions(spec: SessionSpec): void {
  const hook = (['launch', 'backend'] as const).find((name) => typeof spec?.[name] === 'function');
  if (hook) throw wrongValue(`spec.${hook}`, 'a daemon cannot call a function, for its sessions outlive this process');
}
