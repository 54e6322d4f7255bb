import { type Duplex, Stream } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

import { callListener, expectFunction } from '../errors.js';
import type { PtyExit } from '../types/events.js';
import { signalName, toExit } from './signals.js';
import { IS_WINDOWS, namesUtf8, toCells, toEncoding, toSpec } from './spec.js';
import { start, type Started } from './start.js';
import type { IDisposable, IEvent, IPtyForkOptions, Pty } from './types.js';

/** How long a program has to act on the SIGHUP of `destroy` before it is torn down. */
const HANG_UP_GRACE_MS = 2000;
/** V8 maps new memory for each string over 128 KiB, at three times the cost. A byte can become two there. */
const BYTES_A_STRING = 60 * 1024;

/** One process of a session that keeps no screen, in node-pty's terms. */
export class Terminal extends Stream implements Pty {
  readonly pid: number;
  readonly ptsName: string;
  handleFlowControl: boolean;
  /** `pipe` resumes only a source that has this. */
  readable = true;

  readonly #started: Started;
  readonly #command: string;
  readonly #output: Duplex;
  readonly #inputEncoding: BufferEncoding | null;
  readonly #flowControl: { pause: string; resume: string };
  #decoder: StringDecoder | undefined;
  #exit: PtyExit | undefined;
  #killed = false;
  #teardown: NodeJS.Timeout | undefined;

  constructor(file: string | undefined, args: string[] | string | undefined, options: IPtyForkOptions) {
    super();
    const spec = toSpec(file, args, options);
    const encoding = toEncoding(options.encoding);
    this.#started = start(spec);
    this.#command = spec.command;
    this.#inputEncoding = namesUtf8(encoding) ? null : encoding;
    this.#flowControl = { pause: options.flowControlPause || '\x13', resume: options.flowControlResume || '\x11' };
    this.pid = this.#started.pid;
    this.ptsName = this.#started.tty ?? '';
    this.handleFlowControl = Boolean(options.handleFlowControl);
    this.setEncoding(encoding);
    this.setMaxListeners(0);

    const { session } = this.#started;
    this.#output = session.stream();
    this.#output.on('data', (chunk: Buffer) => this.#receive(chunk));
    session.once('pty-exit', (exit) => {
      this.#exit = exit;
      clearTimeout(this.#teardown);
      this.#output.once('end', () => this.#finish(exit));
      if (this.#killed || this.#output.readableLength === 0) this.resume();
      void session.close();
    });
  }

  readonly onData: IEvent<string> = (listener) => this.#subscribe('data', listener, listener);

  readonly onExit: Pty['onExit'] = (listener) =>
    this.#subscribe('exit', listener, (exitCode: number, signal?: number) => listener({ exitCode, signal }));

  get cols(): number {
    return this.#started.session.cols;
  }

  get rows(): number {
    return this.#started.session.rows;
  }

  get fd(): number {
    return this.#exit ? -1 : (this.#started.fd ?? -1);
  }

  get process(): string {
    return (!this.#exit && this.#started.session.inspect().foreground) || this.#command;
  }

  write(data: string | Buffer): void {
    if (this.handleFlowControl && data === this.#flowControl.pause) return this.pause();
    if (this.handleFlowControl && data === this.#flowControl.resume) return this.resume();
    if (!this.readable) return;
    const encoding = this.#inputEncoding;
    if (typeof data === 'string') this.#started.session.write(encoding ? Buffer.from(data, encoding) : data);
    // node-pty takes whatever `Buffer.from` does, such as a WebSocket's ArrayBuffer.
    else this.#started.session.write(data instanceof Uint8Array ? data : Buffer.from(data));
  }

  end(data?: string | Buffer): void {
    if (data !== undefined) this.write(data);
  }

  resize(cols: number, rows: number): void {
    this.#started.session.resize(toCells(cols), toCells(rows));
  }

  clear(): void {}

  setEncoding(encoding: string | null): void {
    const known = toEncoding(encoding || null);
    this.#decoder = known ? new StringDecoder(known) : undefined;
  }

  /** Output that waits holds the exit back too, unless the caller has asked for that exit. */
  pause(): void {
    if (this.readable && !(this.#exit && this.#killed)) this.#output.pause();
  }

  resume(): void {
    this.#output.resume();
  }

  kill(signal?: string | number): void {
    if (signal && IS_WINDOWS) throw new Error('kill() takes no signal on Windows');
    this.#started.session.signalLeader(this.#started.epoch, signalName(signal || 'SIGHUP'));
    this.#killed = true;
    if (this.#exit) this.resume();
  }

  destroy(): void {
    if (!this.readable) return;
    this.readable = false;
    this.kill();
    this.resume();
    if (!this.#exit) this.#teardown = setTimeout(() => void this.#started.session.stop(), HANG_UP_GRACE_MS);
  }

  #subscribe(event: string, given: unknown, listener: Parameters<Stream['on']>[1]): IDisposable {
    expectFunction('listener', given);
    // A function of its own, so that disposing twice cannot remove a second subscription of the same listener.
    const subscription = (...args: unknown[]): void => callListener(() => listener(...args));
    this.on(event, subscription);
    return { dispose: () => void this.off(event, subscription) };
  }

  #receive(chunk: Buffer): void {
    if (!this.#decoder) return this.#emitData(chunk);
    this.#emitData(this.#decoder.write(chunk.subarray(0, BYTES_A_STRING)));
    // By way of the stream, for the listener may have paused it.
    if (chunk.length > BYTES_A_STRING) this.#output.unshift(chunk.subarray(BYTES_A_STRING));
  }

  #emitData(data: string | Buffer): void {
    if (this.readable && data.length > 0) callListener(() => this.emit('data', data));
  }

  #finish(exit: PtyExit): void {
    this.#emitData(this.#decoder?.end() ?? '');
    this.readable = false;
    callListener(() => this.emit('end'));
    callListener(() => this.emit('close'));
    const { exitCode, signal } = toExit(exit, IS_WINDOWS);
    callListener(() => this.emit('exit', exitCode, signal));
  }
}
