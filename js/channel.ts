import { setImmediate } from 'node:timers';

import { toError } from './errors.js';
import type { Link } from './native.js';
import { type Call, type Command, complete, type Inspection, type Message, type Result } from './protocol.js';

/** A channel with something under way is not collected, even when the app has let go of its supervisor. */
const busyChannels = new Set<Channel>();

/** Node answers a doorbell that keeps ringing up to a thousand times in a row, and timers would starve. */
const RINGS_IN_A_ROW = 4;

/** Numbers a supervisor's requests, hands over its messages, and keeps Node alive while any are expected. */
export class Channel {
  readonly #link: Link;
  readonly #receive: (message: Message) => void;
  readonly #busy = new Set<object>();
  #calls: Call = 0;

  constructor(openLink: (doorbell: () => void) => Link, receive: (message: Message) => void) {
    this.#receive = receive;
    this.#link = openLink(Channel.#doorbell(new WeakRef(this)));
  }

  static #doorbell(channel: WeakRef<Channel>): () => void {
    const deliver = (): void => {
      const target = channel.deref();
      if (target) target.#deliver();
    };
    let rings = 0;
    return () => (++rings % RINGS_IN_A_ROW === 0 ? void setImmediate(deliver) : deliver());
  }

  /** Throws, having sent nothing, if an argument is wrong. */
  send(id: string, command: Command): Call {
    this.#link.send({ id, call: this.#calls + 1, command });
    return ++this.#calls;
  }

  check(id: string, command: Command): void {
    this.#link.check({ id, call: 0, command });
  }

  /** Returns how many of the bytes did not have to queue. */
  write(id: string, epoch: number | null, data: string | Uint8Array): number {
    return this.#link.write(id, ++this.#calls, epoch, data);
  }

  inspect(id: string): Inspection {
    const result = JSON.parse(this.#link.inspect(id)) as Result<Inspection>;
    if ('Err' in result) throw toError(result.Err);
    return result.Ok;
  }

  setBusy(who: object, busy: boolean): void {
    const wasBusy = this.#busy.size > 0;
    if (busy) this.#busy.add(who);
    else this.#busy.delete(who);
    if (wasBusy === this.#busy.size > 0) return;
    this.#link.keepAlive(busy);
    if (busy) busyChannels.add(this);
    else busyChannels.delete(this);
  }

  #deliver(): void {
    const batch = this.#link.take();
    let buffersTaken = 0;
    const nextBuffer = (): Buffer => batch[++buffersTaken] as Buffer;
    for (const message of JSON.parse(batch[0]) as Message[]) {
      complete(message, nextBuffer);
      this.#receive(message);
    }
  }
}
