import type { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers';

import type { Channel } from '../channel.js';
import { callListener, expectObject, wrongType } from '../errors.js';
import type { Call, Interest, Message, Prepare, Status } from '../protocol.js';
import type { Events, PtyExit, SessionEvent, SessionState, SessionStateChange } from '../types/events.js';
import type { StartOptions } from '../types/session.js';
import type { Json, SessionSpec } from '../types/spec.js';
import { refuseBlanks } from './blanks.js';
import { SessionHandle } from './handle.js';
import { Input } from './input.js';
import { OutputInterest } from './interest.js';
import { copyExit, Mirror } from './mirror.js';
import { Port } from './port.js';
import { splitSpec, surroundings } from './spec.js';
import { Starter } from './starter.js';
import { SessionStream } from './stream.js';
import { Views } from './views.js';

/** Turns one session's calls into commands, and its messages into events. */
export class SessionClient {
  readonly mirror = new Mirror(() => this.#streams.forEach((stream) => stream.dropBufferedInput()));
  readonly port: Port;
  readonly interest: OutputInterest;
  readonly input: Input;
  readonly views: Views;
  readonly session: SessionHandle;
  size = { cols: 80, rows: 24 };
  title = '';
  metadata: Json = null;
  hasScreen = false;

  readonly #supervisor: EventEmitter<Events>;
  readonly #starter: Starter;
  #streams: SessionStream[] = [];
  #unprepared: (Prepare & Status) | undefined;
  #announced: SessionState | undefined;
  /** The `open` calls that Rust has not been heard to have seen. */
  readonly #unseenOpens: Call[] = [];
  #lastResize: Call = 0;
  #closed: { promise: Promise<void>; resolve?: () => void } | undefined;

  constructor(
    readonly id: string,
    channel: Channel,
    supervisor: EventEmitter<Events>,
  ) {
    this.#supervisor = supervisor;
    this.port = new Port(id, channel, this.mirror);
    this.interest = new OutputInterest(this.port, this.mirror, () => this.#wantedInterest());
    this.input = new Input(this.port, this.mirror, this.interest);
    this.views = new Views(this.port);
    this.#starter = new Starter(this.port);
    this.session = new SessionHandle(this);
  }

  open(spec: SessionSpec, options?: StartOptions): void {
    const { mirror } = this;
    if (options !== undefined) this.#checkOptions(options);
    if (mirror.isComing && !mirror.expecting) {
      this.port.send('expect');
      mirror.expect();
    }
    if (mirror.isComing || mirror.state === 'running') return;

    // It would come back from Rust as another id.
    if (typeof this.id === 'string' && /\p{Surrogate}/u.test(this.id)) throw wrongType('id', 'well-formed Unicode');
    const { hooks, data } = splitSpec(spec);
    for (const name in data) if (data[name] === null) throw wrongType(`spec.${name}`, 'a value or undefined, not null');
    refuseBlanks('spec', spec);
    const foundStopping = mirror.state === 'stopping';
    const call = this.port.send({ open: { spec: data, options: options ?? {}, host: surroundings(), foundStopping } });
    mirror.askedToStart(call, options?.mode ?? (this.#announced ? undefined : 'fresh'));
    this.#unseenOpens.push(call);
    this.#lastResize = call;
    this.#starter.hooks = hooks;
    this.size = { cols: spec.cols ?? this.size.cols, rows: spec.rows ?? this.size.rows };
    this.metadata = JSON.parse(data.metadata ?? 'null') as Json;
    this.hasScreen = spec.screen !== false;
    this.updateInterest();
    this.#updateBusy();
  }

  restart(options: StartOptions = {}): void {
    this.#checkOptions(options);
    const mode = options.mode ?? 'fresh';
    // The process may have started already, but the caller cannot know that, and is promised one start.
    if (this.mirror.state === 'starting' && this.mirror.askedMode === mode) return;

    const call = this.port.send({ restart: { options, host: surroundings() } });
    if (call === 0) return;
    this.mirror.askedToStart(call, mode);
    this.#updateBusy();
  }

  stop(): Promise<void> {
    if (this.mirror.state === 'closed') return this.close('close');
    this.interest.expectOutput();
    const call = this.port.send('stop');
    this.mirror.askedToEnd(call, 'stopping');
    // The session can only fail to reply by closing, and then the process is gone too.
    return this.port.reply<void>(call).catch(() => {});
  }

  close(how: 'close' | 'detach'): Promise<void> {
    this.interest.expectOutput();
    if (this.mirror.state !== 'closed') this.mirror.askedToEnd(this.port.send(how), 'closed');
    this.#updateBusy();
    if (!this.#closed) {
      let resolve: (() => void) | undefined;
      const promise = new Promise<void>((settle) => (this.mirror.finished ? settle() : (resolve = settle)));
      this.#closed = { promise, resolve };
    }
    return this.#closed.promise;
  }

  resize(cols: number, rows: number): void {
    this.interest.expectOutput();
    const call = this.port.send({ resize: { cols, rows } });
    if (call !== 0) [this.#lastResize, this.size] = [call, { cols, rows }];
  }

  stream(): SessionStream {
    const stream = new SessionStream(this.input, () => this.updateInterest());
    this.#streams.push(stream);
    this.updateInterest();
    // Not at once, for the caller may be about to restart the session.
    if (this.mirror.isOver) process.nextTick(() => this.#finishStreamsIfOver());
    return stream;
  }

  updateInterest(): void {
    this.interest.update();
    if (this.#unprepared) process.nextTick(() => this.#prepareIfRead());
  }

  receive(message: Message): void {
    if (message.call >= this.#lastResize) this.size = message.size;
    while (message.call >= (this.#unseenOpens[0] ?? Infinity)) this.#unseenOpens.shift();
    if (message.kind === 'event') return this.#handleEvent(message, message.event);
    if (message.kind === 'parted') return this.part(message.cause);
    if (message.kind === 'joined') this.mirror.join(message);
    this.mirror.follow(message);

    switch (message.kind) {
      case 'joined':
        this.title = message.title;
        if (this.#unseenOpens.length > 0) break;
        this.metadata = JSON.parse(message.metadata ?? 'null') as Json;
        this.hasScreen = message.hasScreen;
        this.updateInterest();
        break;
      case 'prepare':
        this.#unprepared = message;
        this.#prepareIfRead();
        break;
      case 'backend':
        this.#starter.obey(message.start, message.order, message.size);
        break;
      case 'cancel':
        this.#unprepared = undefined;
        this.#starter.cancel(message.start);
        break;
      case 'consumed':
        this.#noteConsumed(message.bytes);
        break;
      case 'reply':
        this.port.settle(message);
        break;
      case 'view':
        this.views.show(message.view, message.event);
        break;
      case 'lagging':
        this.port.send({ catchUp: { view: message.view } });
        break;
    }
    this.#afterMessage();
  }

  /** Brings the events to their proper end, when the session is out of reach and cannot. */
  part(cause: PtyExit['cause']): void {
    const { id, mirror } = this;
    const endings: SessionEvent[] = [];
    if (mirror.alive) {
      const { epoch } = mirror.alive;
      endings.push({ type: 'pty-exit', id, epoch, exitCode: null, signal: null, cause, next: 'none', survivors: [] });
    }
    if (mirror.owesOutcome)
      endings.push({ type: 'pty-failed', id, error: { code: 'ABORT_ERR', message: `The session was ${cause}` } });
    this.#starter.cancel();
    this.#unseenOpens.length = 0;
    const status = { call: Infinity, state: 'closed' } as const;
    for (const event of endings) {
      const forViews = structuredClone(event);
      this.#handleEvent(status, event);
      this.views.showAll(forViews);
    }
    this.#handleEvent(status, { type: 'session-closed', id });
  }

  /** Teardown waits for no reader, so it is the replacement that does: or a crash loop would fill an unread stream. */
  #prepareIfRead(): void {
    const question = this.#unprepared;
    if (!question || (question.cause === 'replace' && this.#streams.some((stream) => stream.isOverfull))) return;
    this.#unprepared = undefined;
    if (!this.mirror.isCurrent(question)) return;
    this.#starter.prepare(question, this.size, this.mirror.lastExit && copyExit(this.mirror.lastExit));
  }

  /** Apart from sending them, for they are wrong even in a call that starts nothing. */
  #checkOptions(options: StartOptions): void {
    expectObject('options', options);
    this.port.channel.check(this.id, { restart: { options, host: { env: '' } } });
  }

  #handleEvent(status: Status, event: SessionEvent): void {
    const reopening = this.#unseenOpens[0];
    if (event.type === 'session-closed' && reopening) return this.#moveToSuccessor(reopening);
    this.mirror.follow(status, event);
    switch (event.type) {
      case 'pty-data':
        for (const stream of this.#streams) callListener(() => stream.receive(event.data));
        return this.#emit(event);
      case 'pty-started':
        this.title = '';
        this.#starter.started();
        this.#releaseSoon(event.epoch);
        break;
      case 'pty-title':
        this.title = event.title;
        break;
      case 'session-closed':
        this.#afterMessage();
        this.views.showAll({ ...event });
        this.port.abandonReplies();
        this.#closed?.resolve?.();
        break;
    }
    this.#emit(event);
    this.#afterMessage();
  }

  /**
   * The session was closed from elsewhere just as it was being opened again, and that call makes another.
   * The calls before it may have reached neither.
   */
  #moveToSuccessor(reopening: Call): void {
    this.interest.forget();
    this.port.abandonReplies(reopening);
    this.views.renew(reopening);
    this.#noteConsumed(Infinity);
  }

  #noteConsumed(bytes: number): void {
    this.input.consumed(bytes);
    for (const stream of this.#streams) callListener(() => stream.inputConsumed());
  }

  /** By the next turn of the event loop, the code that awaited the start has run and added its listeners. */
  #releaseSoon(epoch: number): void {
    setImmediate(() => {
      this.updateInterest();
      this.port.sendToProcess({ release: { epoch } });
    });
  }

  #afterMessage(): void {
    const { state } = this.mirror;
    if (state !== this.#announced) {
      this.#announced = state;
      this.#emit({ type: 'session-state', id: this.id, state });
    }
    this.#finishStreamsIfOver();
    this.#updateBusy();
  }

  #emit(event: SessionEvent | SessionStateChange): void {
    const { type } = event;
    callListener(() => this.session.emit(type, event as never));
    callListener(() => this.#supervisor.emit(type, event as never));
  }

  #wantedInterest(): Interest {
    this.#streams = this.#streams.filter((stream) => !stream.destroyed);
    if (this.#streams.some((stream) => stream.isFull)) return 'paused';
    const listeners = this.session.listenerCount('pty-data') + this.#supervisor.listenerCount('pty-data');
    return listeners + this.#streams.length > 0 ? 'flowing' : 'none';
  }

  #finishStreamsIfOver(): void {
    if (!this.mirror.isOver || this.#streams.length === 0) return;
    for (const stream of this.#streams.splice(0)) callListener(() => stream.finish());
    this.updateInterest();
  }

  #updateBusy(): void {
    this.port.channel.setBusy(this, !this.mirror.isOver);
  }
}
