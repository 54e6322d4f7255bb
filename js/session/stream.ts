import { Duplex } from 'node:stream';

import type { Input } from './input.js';

const HIGH_WATER_MARK = 256 * 1024;
/** More than one process can leave in a stream, and with another's still under 4 MiB. */
const OVERFULL = 2.5 * 1024 * 1024;

export class SessionStream extends Duplex {
  /** The reader is behind. */
  isFull = false;
  /** The write that waits for room in the input queue. */
  #blocked: { length: number; done: () => void } | undefined;
  /** Buffered bytes that were written for a process that is gone. */
  #stale = 0;

  constructor(
    private readonly input: Input,
    private readonly changed: () => void,
  ) {
    super({ allowHalfOpen: false, readableHighWaterMark: HIGH_WATER_MARK });
  }

  get isOverfull(): boolean {
    return !this.destroyed && this.isFull && this.readableLength > OVERFULL;
  }

  receive(data: Buffer): void {
    if (!this.push(data)) this.#setFull(true);
  }

  inputConsumed(): void {
    if (this.input.queued >= HIGH_WATER_MARK) return;
    const blocked = this.#blocked;
    this.#blocked = undefined;
    blocked?.done();
  }

  dropBufferedInput(): void {
    this.#stale = this.writableLength - (this.#blocked?.length ?? 0);
  }

  finish(): void {
    this.#blocked?.done();
    this.#blocked = undefined;
    this.push(null);
  }

  override _read(): void {
    this.#setFull(false);
  }

  override _write(chunk: Buffer, _: BufferEncoding, done: (error?: Error) => void): void {
    if (this.#stale > 0) {
      this.#stale -= chunk.length;
      return done();
    }
    try {
      if (this.input.write(chunk) && this.input.queued >= HIGH_WATER_MARK) {
        this.#blocked = { length: chunk.length, done };
        return;
      }
    } catch (error) {
      return done(error as Error);
    }
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.changed();
    done(error);
  }

  #setFull(isFull: boolean): void {
    if (this.isFull === isFull) return;
    this.isFull = isFull;
    this.changed();
  }
}
