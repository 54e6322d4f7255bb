import type { Channel, OpenChannel } from '../wire/channel.js';
import { decode, encode } from '../wire/frame.js';
import { Close, type Notice, PROTOCOL, type Request } from '../wire/messages.js';

export type Link = { state: 'up' | 'down' } | { state: 'refused'; code: number; reason: string };

/** `Link` in more detail: `connecting`, `reconnecting` and `closed` are all `down`. */
export type Phase = 'connecting' | 'up' | 'reconnecting' | 'closed' | 'refused';

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 5000;

/** Trying again would get the same answer. */
const REFUSALS = new Set<number>([
  Close.unauthorised,
  Close.wrongOrigin,
  Close.noSession,
  Close.remotePeer,
  Close.serverFault,
  Close.wrongProtocol,
  Close.malformed,
  Close.oversized,
]);

/** The link to the server, over one channel after another if it `reconnects`. */
export class Uplink {
  phase: Phase = 'connecting';
  link: Link = { state: 'down' };
  #channel: Channel | undefined;
  #retryMs = FIRST_RETRY_MS;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly open: OpenChannel,
    private readonly reconnects: boolean,
    private readonly owner: { noticed(notice: Notice): void; lost(): void },
  ) {
    this.#connect();
  }

  /** False when the link is not up. */
  send(request: Request): boolean {
    if (this.phase === 'up') this.#channel?.send(encode(request));
    return this.phase === 'up';
  }

  close(): void {
    if (this.phase === 'closed' || this.phase === 'refused') return;
    clearTimeout(this.#retry);
    this.#channel?.close(Close.done, '');
    this.#lose('closed', { state: 'down' });
  }

  #connect(): void {
    const channel: Channel = this.open({
      received: (frame) => this.#received(frame),
      // A second word from a channel that has ended would start a retry that `close` knows nothing of.
      closed: (code, reason) => void (channel === this.#channel && this.#closed(code, reason)),
    });
    this.#channel = channel;
  }

  #received(frame: unknown): void {
    let notice: Notice;
    try {
      notice = decode(frame) as Notice;
    } catch {
      return this.#refuse(Close.malformed, 'the other side is not ptyvisor/serve');
    }
    if (this.phase !== 'up') {
      if (notice.type !== 'welcome' || notice.protocol !== PROTOCOL) {
        return this.#refuse(Close.wrongProtocol, 'the server speaks another version of the protocol');
      }
      this.phase = 'up';
      this.link = { state: 'up' };
      this.#retryMs = FIRST_RETRY_MS;
    }
    this.owner.noticed(notice);
  }

  #refuse(code: number, reason: string): void {
    this.#channel?.close(code, reason);
    this.#closed(code, reason);
  }

  #closed(code: number, reason: string): void {
    if (REFUSALS.has(code)) return this.#lose('refused', { state: 'refused', code, reason });
    if (!this.reconnects) return this.#lose('closed', { state: 'down' });
    // The jitter keeps a restarted server's tabs from all coming back at once.
    this.#retry = setTimeout(() => this.#connect(), this.#retryMs * (1 - Math.random() / 4));
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    this.#lose('reconnecting', { state: 'down' });
  }

  #lose(phase: Phase, link: Link): void {
    this.#channel = undefined;
    if (phase === this.phase) return;
    this.phase = phase;
    this.link = link;
    this.owner.lost();
  }
}
