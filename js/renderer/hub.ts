import type { PtyStarted } from 'ptyvisor';
import type { OpenChannel } from '../wire/channel.js';
import {
  type Access,
  type Failure,
  MAX_VIEWS,
  type Notice,
  type RemoteEvent,
  type Request,
  type SessionSummary,
} from '../wire/messages.js';
import { codedError, expectArgument, expectInRange } from '../wire/values.js';
import { callListener, throwLater } from './listeners.js';
import { Uplink } from './uplink.js';

interface Attachment {
  id: string;
  listener: (event: RemoteEvent) => unknown;
  /** Settles when the listener has dealt with every event so far. */
  busy: Promise<unknown>;
  /** Whether the present channel has been told of it. */
  isSent: boolean;
  /** Whether it has had a snapshot, and no `session-closed` since. */
  hasSession: boolean;
}

type Call = Extract<Request, { call: number }>;

const ERROR_KINDS: Record<string, ErrorConstructor> = { TypeError, RangeError };
const toError = ({ name, code, message }: Failure): Error => codedError(code, message, ERROR_KINDS[name]);

/** One client's state: the list of sessions, its views and its calls, kept across reconnections. */
export class Hub {
  readonly uplink: Uplink;
  /** As last heard: it stays while the link is down. */
  readonly sessions = new Map<string, SessionSummary>();
  access: Access = 'write';

  readonly #watchers = new Set<() => void>();
  readonly #views = new Map<number, Attachment>();
  readonly #calls = new Map<number, { resolve(started?: PtyStarted): void; reject(error: unknown): void }>();
  readonly #early: (() => void)[] = [];
  /** Views and calls are numbered from one count. */
  #lastNumber = 0;

  constructor(open: OpenChannel, reconnects: boolean) {
    this.uplink = new Uplink(open, reconnects, {
      noticed: (notice) => this.#noticed(notice),
      lost: () => this.#lost(),
    });
  }

  /** Runs `work` now, or, right after `connect`, once the first attempt has succeeded or failed. */
  inOrder(work: () => void): void {
    if (this.uplink.phase === 'connecting') this.#early.push(work);
    else work();
  }

  /** Calls `listener` with `read()` now and on every change. */
  watch<Now>(listener: (now: Now) => void, read: () => Now): () => void {
    expectArgument(typeof listener === 'function', 'listener', 'a function');
    const watcher = (): void => void callListener(listener, read());
    this.#watchers.add(watcher);
    watcher();
    return () => void this.#watchers.delete(watcher);
  }

  call(request: (call: number) => Call): Promise<PtyStarted | undefined> {
    return new Promise((resolve, reject) =>
      this.inOrder(() => {
        const call = ++this.#lastNumber;
        if (this.uplink.send(request(call))) this.#calls.set(call, { resolve, reject });
        else reject(this.#disconnected());
      }),
    );
  }

  attach(id: string, listener: Attachment['listener']): () => void {
    expectInRange(this.#views.size < MAX_VIEWS, 'views', `at most ${MAX_VIEWS} on one client`);
    const view = ++this.#lastNumber;
    const attachment = { id, listener, busy: Promise.resolve(), isSent: false, hasSession: false };
    this.#views.set(view, attachment);
    this.inOrder(() => this.#sendAttach(view));
    return () => {
      if (this.#views.delete(view) && attachment.isSent) this.uplink.send({ type: 'detach', view });
    };
  }

  #sendAttach(view: number): void {
    const attachment = this.#views.get(view);
    if (attachment && !attachment.isSent) {
      attachment.isSent = this.uplink.send({ type: 'attach', view, id: attachment.id });
    }
  }

  #noticed(notice: Notice): void {
    switch (notice.type) {
      case 'welcome':
        return this.#welcomed(notice);
      case 'sessions':
        for (const id of notice.gone) this.sessions.delete(id);
        for (const summary of notice.changed) this.sessions.set(summary.id, summary);
        this.uplink.send({ type: 'sessions-ack' });
        return this.#announce();
      case 'mark':
        return this.#acknowledge(notice.view, notice.mark);
      case 'reply': {
        const call = this.#calls.get(notice.call);
        this.#calls.delete(notice.call);
        return notice.failure ? call?.reject(toError(notice.failure)) : call?.resolve(notice.started);
      }
      case 'complaint':
        return console.error(`ptyvisor: session ${JSON.stringify(notice.id)}:`, toError(notice.failure));
      case 'pong':
        return;
      default: {
        const { view, mark, ...event } = notice;
        this.#deliver(this.#views.get(view), event);
        if (mark !== undefined) this.#acknowledge(view, mark);
      }
    }
  }

  #welcomed({ access, sessions }: Extract<Notice, { type: 'welcome' }>): void {
    this.access = access;
    this.sessions.clear();
    for (const summary of sessions) this.sessions.set(summary.id, summary);
    this.#runEarly();
    for (const [view, attachment] of this.#views) {
      const { id, hasSession } = attachment;
      if (hasSession && !this.sessions.has(id)) this.#deliver(attachment, { type: 'session-closed', id });
      this.#sendAttach(view);
    }
    this.#announce();
  }

  #deliver(attachment: Attachment | undefined, event: RemoteEvent): void {
    if (!attachment) return;
    if (event.type === 'pty-snapshot') attachment.hasSession = true;
    if (event.type === 'session-closed') attachment.hasSession = false;
    const result = callListener(attachment.listener, event);
    if (!(result instanceof Promise)) return;
    const dealtWith = result.catch(throwLater);
    attachment.busy = attachment.busy.then(() => dealtWith);
  }

  #acknowledge(view: number, sent: number): void {
    const { link } = this.uplink;
    void this.#views.get(view)?.busy.then(() => {
      // A later channel counts from zero, and would take this for a lie.
      if (this.uplink.link === link && this.#views.has(view)) this.uplink.send({ type: 'ack', view, sent });
    });
  }

  #lost(): void {
    for (const attachment of this.#views.values()) attachment.isSent = false;
    for (const { reject } of this.#calls.values()) reject(this.#disconnected());
    this.#calls.clear();
    this.#runEarly();
    this.#announce();
  }

  #runEarly(): void {
    for (const work of this.#early.splice(0)) work();
  }

  #announce(): void {
    for (const watcher of [...this.#watchers]) if (this.#watchers.has(watcher)) watcher();
  }

  #disconnected(): Error {
    const { link } = this.uplink;
    if (link.state !== 'refused') return codedError('ERR_DISCONNECTED', 'The link to the sessions is down');
    return codedError('ERR_REFUSED', `The server refused the link: ${link.reason} (${link.code})`);
  }
}
