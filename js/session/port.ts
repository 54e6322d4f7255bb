import type { Channel } from '../channel.js';
import { closedError, toError } from '../errors.js';
import type { Body, Call, Command } from '../protocol.js';
import type { Mirror } from './mirror.js';

interface Pending {
  resolve(value: never): void;
  reject(error: Error): void;
}

/** One session's share of the channel. It falls silent on close, for the id may be another session's by then. */
export class Port {
  readonly #replies = new Map<Call, Pending>();

  constructor(
    readonly id: string,
    readonly channel: Channel,
    private readonly mirror: Mirror,
  ) {}

  /** A wrong argument throws either way. Returns 0 if nothing was sent. */
  send(command: Command): Call {
    if (this.mirror.state !== 'closed') return this.channel.send(this.id, command);
    this.channel.check(this.id, command);
    return 0;
  }

  /** For a command that names an epoch or a start, and so can reach no other session. It is sent even after close. */
  sendToProcess(command: Command): void {
    this.channel.send(this.id, command);
  }

  /** The reply to a command that was sent. */
  reply<T>(call: Call): Promise<T> {
    if (call === 0) return Promise.reject(closedError('session'));
    this.channel.setBusy(this, true);
    return new Promise<T>((resolve, reject) => this.#replies.set(call, { resolve, reject }));
  }

  settle({ to, result }: Extract<Body, { kind: 'reply' }>): void {
    const pending = this.#replies.get(to);
    this.#replies.delete(to);
    if ('Ok' in result) pending?.resolve((result.Ok ?? undefined) as never);
    else pending?.reject(toError(result.Err));
    this.channel.setBusy(this, this.#replies.size > 0);
  }

  abandonReplies(before: Call = Infinity): void {
    for (const [call, pending] of this.#replies) {
      if (call >= before) break;
      this.#replies.delete(call);
      pending.reject(closedError('session'));
    }
    this.channel.setBusy(this, this.#replies.size > 0);
  }
}
