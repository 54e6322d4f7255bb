import { isUint8Array } from 'node:util/types';

import { outOfRange, toError, wrongType } from '../errors.js';
import { UNREPORTED_INPUT } from '../protocol.js';
import type { OutputInterest } from './interest.js';
import type { Mirror } from './mirror.js';
import type { Port } from './port.js';

const QUEUE_LIMIT = 64 * 1024 * 1024;

/** Addresses input to one process, and keeps count of how much is waiting. */
export class Input {
  #unconsumed = 0;

  constructor(
    private readonly port: Port,
    private readonly mirror: Mirror,
    private readonly interest: OutputInterest,
  ) {}

  /** At least this many bytes are waiting. */
  get queued(): number {
    return Math.max(0, this.#unconsumed - UNREPORTED_INPUT);
  }

  write(data: string | Uint8Array): boolean {
    if (typeof data !== 'string' && !isUint8Array(data)) throw wrongType('data', 'a string or a Uint8Array');
    const epoch = this.#recipient();
    if (epoch === undefined) return false;
    const length = this.#admit('data', data);
    this.#unconsumed += length - this.port.channel.write(this.port.id, epoch, data);
    return true;
  }

  paste(text: string, options: object = {}): Promise<void> {
    if (typeof text !== 'string') throw wrongType('text', 'a string');
    const epoch = this.#recipient();
    if (epoch === undefined) {
      this.port.channel.check(this.port.id, { paste: { text: '', options } });
      return Promise.reject(toError({ code: 'ERR_NOT_RUNNING', message: 'No process is running to take the paste' }));
    }
    const length = this.#admit('text', text);
    const call = this.port.send({ paste: { epoch, text, options } });
    this.#unconsumed += length;
    return this.port.reply(call);
  }

  consumed(bytes: number): void {
    this.#unconsumed = Math.max(0, this.#unconsumed - bytes);
  }

  /** An epoch, null for the process that this client has asked for, or undefined for nobody. */
  #recipient(): number | null | undefined {
    if (this.mirror.state === 'running') return this.mirror.lastStart?.epoch;
    return this.mirror.expecting ? null : undefined;
  }

  #admit(field: string, data: string | Uint8Array): number {
    const length = Buffer.byteLength(data);
    if (this.queued + length > QUEUE_LIMIT) throw outOfRange(field, 'at most 64 MiB of input may wait for a process');
    this.interest.expectOutput();
    return length;
  }
}
