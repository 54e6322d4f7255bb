import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';

import { toError } from '../errors.js';
import { outputListenersChanged, watchOutputListeners } from '../listeners.js';
import type { Inspection } from '../protocol.js';
import type { Events, PtyExit, PtySnapshot, PtyStarted, SessionState, ViewEvent } from '../types/events.js';
import type { Session, StartOptions, WaitOptions } from '../types/session.js';
import type { Colors, Json } from '../types/spec.js';
import type { SessionClient } from './client.js';
import { waitFor } from './wait.js';

/** What an app holds: the public face of a session's client. */
export class SessionHandle extends EventEmitter<Events> implements Session {
  readonly id: string;
  readonly #client: SessionClient;

  constructor(client: SessionClient) {
    super();
    this.id = client.id;
    this.#client = client;
  }

  get state(): SessionState {
    return this.#client.mirror.state;
  }

  get epoch(): number {
    return this.#client.mirror.lastStart?.epoch ?? 0;
  }

  get pid(): number | null {
    return this.#client.mirror.alive?.pid ?? null;
  }

  get cols(): number {
    return this.#client.size.cols;
  }

  get rows(): number {
    return this.#client.size.rows;
  }

  get title(): string {
    return this.#client.title;
  }

  get metadata(): Json {
    return this.#client.metadata;
  }

  write(data: string | Uint8Array): boolean {
    return this.#client.input.write(data);
  }

  paste(text: string, options?: { submit?: boolean }): Promise<void> {
    return this.#withScreen('paste').input.paste(text, options);
  }

  resize(cols: number, rows: number): void {
    this.#client.resize(cols, rows);
  }

  signal(name: NodeJS.Signals): boolean {
    const epoch = this.#client.mirror.alive?.epoch ?? 0;
    this.#client.interest.expectOutput();
    return this.#client.port.send({ signal: { epoch, signal: name } }) !== 0 && epoch !== 0;
  }

  stream(): Duplex {
    return this.#client.stream();
  }

  started(): Promise<PtyStarted> {
    return this.#client.mirror.started();
  }

  ended(): Promise<PtyExit> {
    return this.#client.mirror.ended();
  }

  restart(options?: StartOptions): Promise<PtyStarted> {
    this.#client.restart(options);
    return this.started();
  }

  stop(): Promise<void> {
    return this.#client.stop();
  }

  close(): Promise<void> {
    return this.#client.close('close');
  }

  detach(): Promise<void> {
    return this.#client.close('detach');
  }

  attach(listener: (event: ViewEvent) => void): () => void {
    return this.#withScreen('attach').views.attach(listener);
  }

  retain(): () => void {
    return this.#withScreen('retain').views.retain();
  }

  snapshot(): Promise<PtySnapshot> {
    const { port } = this.#withScreen('snapshot');
    return port.reply(port.send('snapshot'));
  }

  text(options: { scrollback?: boolean } = {}): Promise<string> {
    const { port } = this.#withScreen('text');
    return port.reply(port.send({ text: { options } }));
  }

  waitFor(pattern: string | RegExp, options?: WaitOptions): Promise<string> {
    const { port, mirror } = this.#withScreen('waitFor');
    return waitFor(port, mirror.isComing, pattern, options);
  }

  setColors(colors: Colors): void {
    this.#withScreen('setColors').port.send({ setColors: { colors } });
  }

  /** For the node-pty layer. Blocks until the start in flight has a process, and throws if it has none. */
  inspect(): Inspection {
    return this.#client.port.channel.inspect(this.id);
  }

  /** For the node-pty layer. */
  signalLeader(epoch: number, signal: NodeJS.Signals): void {
    this.#client.port.send({ signal: { epoch, signal, leader: true } });
  }

  /** `console.log` would show the emitter's insides, and none of the getters. */
  [Symbol.for('nodejs.util.inspect.custom')](): object {
    const { id, state, epoch, pid, cols, rows, title, metadata } = this;
    return { id, state, epoch, pid, cols, rows, title, metadata };
  }

  [outputListenersChanged](): void {
    this.#client.updateInterest();
  }

  #withScreen(method: string): SessionClient {
    if (this.#client.hasScreen) return this.#client;
    throw toError({ code: 'ERR_NO_SCREEN', message: `${method}() needs a screen, and the spec says "screen: false"` });
  }
}

watchOutputListeners(SessionHandle.prototype);
