import { finished } from 'node:stream';

import { expectFunction, expectObject, wrongType } from '../errors.js';
import type { BackendOrder, Command } from '../protocol.js';
import type { CustomPty } from '../types/spec.js';

/** Output that Rust has not yet taken, at which the stream is paused. */
const OUTPUT_LIMIT = 512 * 1024;
/** A backend should end its stream after the last output. If it has exited and does not, silence has to do. */
const SILENCE_MS = { afterExit: 1000, afterKill: 100 };
/** The keys that make a terminal signal its foreground process group. */
const KEYS: Partial<Record<NodeJS.Signals, string>> = { SIGINT: '\x03', SIGQUIT: '\x1c', SIGTSTP: '\x1a' };
const ENDING_SIGNALS: NodeJS.Signals[] = ['SIGHUP', 'SIGTERM', 'SIGKILL'];

export function expectCustomPty(pty: CustomPty): void {
  expectObject('result', pty);
  if (typeof pty.stream?.pipe !== 'function' || typeof pty.stream.write !== 'function') {
    throw wrongType('stream', 'a Duplex');
  }
  if (typeof pty.exited?.then !== 'function') throw wrongType('exited', 'a promise');
  expectFunction('resize', pty.resize);
  expectFunction('kill', pty.kill);
}

/** Ends a terminal that no session will use, whatever state it is in. */
export function discard(pty: CustomPty): void {
  attempt(() => pty.exited);
  attempt(() => pty.stream.on('error', () => {}).resume());
  attempt(() => pty.kill());
}

/** A backend's faults must not reach the host: they show in the end as a lost link. */
function attempt(call: () => unknown): void {
  new Promise((resolve) => resolve(call())).catch(() => {});
}

/** Relays between a caller's terminal and src/backend/custom.rs. It reports one ending, whatever the terminal does. */
export class CustomTerminal {
  #untaken = 0;
  #exit: { code: number | null; signal: string | null } | undefined;
  #streamEnded = false;
  #killed = false;
  #over = false;
  #deadline: NodeJS.Timeout | undefined;
  #silence: NodeJS.Timeout | undefined;

  constructor(
    private readonly pty: CustomPty,
    private readonly graceMs: number,
    private readonly report: (report: Command) => void,
  ) {
    const { stream, pid } = pty;
    report({ opened: { pid: Number.isInteger(pid) && Number(pid) >>> 0 === pid ? pid : null } });
    stream.on('data', this.#receive).resume();
    stream.on('error', () => this.#kill());
    finished(stream, { writable: false }, () => {
      attempt(() => this.#takeTheRest());
      this.#streamEnded = true;
      if (this.#exit) this.#finish();
      else this.#deadline ??= this.#finishIn(graceMs);
    });
    pty.exited.then(
      (exit) => {
        const { exitCode, signal } = Object(exit) as Record<string, unknown>;
        const code = Number.isSafeInteger(exitCode) ? (exitCode as number) : null;
        this.#exit ??= typeof signal === 'string' && signal ? { code: null, signal } : { code, signal: null };
        if (this.#streamEnded) this.#finish();
        else this.#awaitSilence();
      },
      () => this.#finish(),
    );
  }

  obey(order: BackendOrder): void {
    if (this.#over) return;
    switch (order.type) {
      case 'write':
        return attempt(() => this.pty.stream.write(order.data, () => this.#over || this.report('written')));
      case 'resize':
        return attempt(() => this.pty.resize(order.cols, order.rows));
      case 'signal':
        return attempt(() => this.#signal(order.signal));
      case 'taken':
        this.#untaken -= order.bytes;
        if (this.#untaken < OUTPUT_LIMIT) this.pty.stream.resume();
        return this.#awaitSilence();
      case 'kill':
        return this.#kill();
    }
  }

  readonly #receive = (chunk: Buffer | string): void => {
    if (this.#over) return;
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk, this.pty.stream.readableEncoding ?? 'utf8') : chunk;
    if (bytes.length > 0) this.report({ output: { bytes } });
    this.#untaken += bytes.length;
    if (this.#untaken >= OUTPUT_LIMIT) this.pty.stream.pause();
    this.#awaitSilence();
  };

  #signal(signal: NodeJS.Signals): unknown {
    if (this.pty.signal) return this.pty.signal(signal);
    if (KEYS[signal]) return this.pty.stream.write(KEYS[signal]);
    return ENDING_SIGNALS.includes(signal) && this.#kill();
  }

  #kill(): void {
    if (this.#killed || this.#over) return;
    this.#killed = true;
    clearTimeout(this.#deadline);
    this.#deadline = this.#finishIn(this.graceMs);
    if (this.#exit) this.#awaitSilence();
    else attempt(() => this.pty.kill());
  }

  #awaitSilence(): void {
    clearTimeout(this.#silence);
    this.#silence = undefined;
    if (!this.#exit || this.#over) return;
    if (this.#untaken >= OUTPUT_LIMIT && !this.#killed) {
      // The reader is behind, so neither silence nor time says that the output is over.
      clearTimeout(this.#deadline);
      this.#deadline = undefined;
      return;
    }
    // A descendant may keep the stream trickling for ever.
    this.#deadline ??= this.#finishIn(SILENCE_MS.afterExit + this.graceMs);
    this.#silence = this.#finishIn(this.#killed ? SILENCE_MS.afterKill : SILENCE_MS.afterExit);
  }

  /** After JavaScript has been blocked, timers run first. Output that came meanwhile gets its turn before the end. */
  #finishIn(ms: number): NodeJS.Timeout {
    const isStillSet = (): boolean => timer === this.#deadline || timer === this.#silence;
    const timer = setTimeout(() => setImmediate(() => isStillSet() && this.#finish()), ms);
    return timer;
  }

  /** What a paused stream holds was written before the end. A destroyed one emits no more, but can still be read. */
  #takeTheRest(): void {
    const stream = this.pty.stream.off('data', this.#receive).pause();
    for (let reads = stream.readableObjectMode ? stream.readableLength : 1; reads > 0; reads -= 1) {
      this.#receive(stream.read() ?? '');
    }
  }

  #finish(): void {
    if (this.#over) return;
    attempt(() => this.#takeTheRest());
    if (!this.#exit && !this.#killed) attempt(() => this.pty.kill());
    this.#over = true;
    clearTimeout(this.#deadline);
    clearTimeout(this.#silence);
    this.report(this.#exit ? { exited: this.#exit } : 'lost');
    attempt(() => this.pty.stream.destroy());
  }
}
