import { expectObject } from './errors.js';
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
  /** Decides `connected`. Only the first call counts. */
  settle!: (error?: Error) => void;
  readonly connected = new Promise<void>((resolve, reject) => {
    this.settle = (error) => (error ? reject(error) : resolve());
  });
  #link: Link | undefined;

  constructor(private readonly daemon: Daemon) {
    expectObject('daemon', daemon);
  }

  open(doorbell: () => void): Link {
    return (this.#link = addon.Link.toDaemon(binaries, { daemon: this.daemon, host: surroundings() }, doorbell));
  }

  close(): void {
    this.#link?.disconnect();
  }
}

/** @internal */
export function refuseFunctions(spec: SessionSpec): void {
  const hook = (['launch', 'backend'] as const).find((name) => typeof spec?.[name] === 'function');
  if (!hook) return;
  const message = `Invalid "spec.${hook}": a daemon cannot call a function, for its sessions outlive this process`;
  throw Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_VALUE' });
}
