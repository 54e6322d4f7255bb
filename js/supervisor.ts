import { EventEmitter } from 'node:events';

import { Channel } from './channel.js';
import { type Daemon, DaemonLink, type Notice, refuseFunctions } from './daemon.js';
import { callListener, closedError, toError } from './errors.js';
import { outputListenersChanged, watchOutputListeners } from './listeners.js';
import { addon, binaries } from './native.js';
import type { Failure, Message } from './protocol.js';
import { SessionClient } from './session/client.js';
import type { Events } from './types/events.js';
import type { Session, StartOptions } from './types/session.js';
import type { SessionSpec } from './types/spec.js';

/** As a socket is, a connection to a daemon is kept until it ends: other clients may yet cause events. */
const connected = new Set<Supervisor>();

/** Owns sessions, and emits the events of them all. */
export class Supervisor extends EventEmitter<Events> implements AsyncDisposable {
  readonly #channel: Channel;
  /** Oldest first: all but the last of an id are closed, and have events still to come. */
  readonly #clients = new Map<string, SessionClient[]>();
  readonly #daemon: DaemonLink | undefined;
  #closing: Promise<void> | undefined;
  #loss: Failure | undefined;

  constructor();
  /** @internal */
  constructor(daemon: DaemonLink);
  constructor(daemon?: unknown) {
    super();
    this.#daemon = daemon instanceof DaemonLink ? daemon : undefined;
    this.#channel = new Channel(
      (doorbell) => this.#daemon?.open(doorbell) ?? new addon.Link(binaries, doorbell),
      (message) => this.#receive(message),
    );
  }

  /**
   * Joins a daemon, starting it if none runs. Its sessions outlive this process, and `list()` holds those that it
   * already has. Each app names its own daemon, so that ids never collide.
   */
  static async connect(daemon: Daemon): Promise<Supervisor> {
    const link = new DaemonLink(daemon);
    const supervisor = new this(link);
    supervisor.#channel.setBusy(link, true);
    await link.connected.finally(() => supervisor.#channel.setBusy(link, false));
    return supervisor;
  }

  /**
   * The session with this id, with a process running or on its way. It never starts a second one.
   * `mode` applies if this call causes a start: `resume` picks up a conversation from an earlier run of the app.
   */
  open(id: string, spec: SessionSpec, options?: StartOptions): Session {
    if (this.#closing) throw this.#loss ? toError({ ...this.#loss, code: 'ERR_CLOSED' }) : closedError('supervisor');
    if (this.#daemon) refuseFunctions(spec);
    const known = this.#find(id);
    const client = known ?? new SessionClient(id, this.#channel, this);
    client.open(spec, options);
    if (!known) this.#add(client);
    return client.session;
  }

  get(id: string): Session | undefined {
    return this.#find(id)?.session;
  }

  list(): Session[] {
    return [...this.#clients.keys()].flatMap((id) => this.get(id) ?? []);
  }

  /** Ends every session, those in tmux or a daemon too. Resolves when their processes are gone. */
  close(): Promise<void> {
    return this.#finish('close');
  }

  /** As `close`, except that programs in tmux or in a daemon run on. */
  detach(): Promise<void> {
    return this.#finish('detach');
  }

  /** The same as `detach`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.detach();
  }

  /** @internal */
  [outputListenersChanged](): void {
    for (const id of this.#clients.keys()) this.#find(id)?.updateInterest();
  }

  #finish(how: 'close' | 'detach'): Promise<void> {
    this.#closing ??= Promise.all(this.#everyClient().map((client) => client.close(how))).then(() => this.#letGo());
    return this.#closing;
  }

  #letGo(): void {
    this.#daemon?.close();
    connected.delete(this);
  }

  /** A daemon's sessions introduce themselves in any order. */
  #arrive(daemon: DaemonLink): void {
    const inOrder = this.#everyClient().sort((one, other) => daemon.rankOf(one.id) - daemon.rankOf(other.id));
    this.#clients.clear();
    for (const client of inOrder) this.#add(client);
    connected.add(this);
    daemon.settle();
  }

  #everyClient(): SessionClient[] {
    return [...this.#clients.values()].flat();
  }

  #lose(error: Failure): void {
    const wasOpen = !this.#closing;
    this.#closing ??= Promise.resolve();
    this.#loss = error;
    for (const client of this.#everyClient()) client.part('disconnected');
    this.#clients.clear();
    this.#daemon?.settle(toError(error));
    this.#letGo();
    if (wasOpen) callListener(() => this.emit('daemon-lost', { type: 'daemon-lost', error }));
  }

  #find(id: string): SessionClient | undefined {
    const latest = this.#clients.get(id)?.at(-1);
    return latest?.mirror.state === 'closed' ? undefined : latest;
  }

  #add(client: SessionClient): SessionClient {
    this.#clients.set(client.id, [...(this.#clients.get(client.id) ?? []), client]);
    return client;
  }

  #receive(message: Message | Notice): void {
    if (message.kind === 'connected') return this.#daemon && this.#arrive(this.#daemon);
    if (message.kind === 'lost') return this.#lose(message.error);
    const { id } = message;
    if (message.kind === 'joined') this.#daemon?.noteRank(id, message.rank);
    const opened = message.kind === 'joined' && !this.#closing && !this.#clients.has(id);
    const client = opened ? this.#add(new SessionClient(id, this.#channel, this)) : this.#clients.get(id)?.[0];
    client?.receive(message);
    if (!client?.mirror.finished) return;
    const successors = this.#clients.get(id)?.slice(1) ?? [];
    if (successors.length > 0) this.#clients.set(id, successors);
    else this.#clients.delete(id);
  }
}

watchOutputListeners(Supervisor.prototype);

// Electron 25 lacks the symbol, so the method above is called "undefined" there. Compilers fall back on this name.
if (Symbol.asyncDispose === undefined) {
  Reflect.deleteProperty(Supervisor.prototype, 'undefined');
  Reflect.set(Supervisor.prototype, Symbol.for('Symbol.asyncDispose'), Supervisor.prototype.detach);
}
