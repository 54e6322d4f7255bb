import type { Channel, OpenChannel } from '../wire/channel.js';
import { encode, ProtocolError } from '../wire/frame.js';
import { Close, MAX_VIEWS, type Notice, type Request } from '../wire/messages.js';
import { watchChanges } from './changes.js';
import { type Command, Controls } from './controls.js';
import { reportFault, toFailure } from './failure.js';
import { Feed } from './feed.js';
import type { Scope } from './grant.js';
import type { Peer } from './peer.js';
import { parseRequest } from './requests.js';
import { Roster } from './roster.js';

/** One renderer or browser tab: hands each of its requests to the part that deals with it. */
export class Connection implements Peer {
  readonly #feeds = new Map<number, Feed>();
  readonly #roster = new Roster(this);
  readonly #controls: Controls;
  readonly #stopWatching: () => void;
  #channel: Channel | undefined;

  constructor(
    readonly scope: Scope,
    open: OpenChannel,
  ) {
    this.#controls = new Controls(scope);
    this.#channel = open({
      received: (frame) => this.guard(() => this.#handle(parseRequest(frame))),
      closed: () => this.#release(),
    });
    this.#stopWatching = watchChanges(scope.supervisor, (id) => this.guard(() => this.changed(id)));
    this.guard(() => this.#roster.welcome());
  }

  send(notice: Notice): number {
    const frame = encode(notice);
    this.#channel?.send(frame);
    return frame.length;
  }

  changed(id: string): void {
    this.#roster.changed(id);
    for (const feed of this.#feeds.values()) if (feed.id === id) feed.follow();
  }

  guard(work: () => void): void {
    if (!this.#channel) return;
    try {
      work();
    } catch (error) {
      if (error instanceof ProtocolError) return this.end(error.closeCode, error.message);
      reportFault(error);
      this.end(Close.serverFault, 'server fault');
    }
  }

  end(code: number = Close.stopped, reason = 'no longer served'): void {
    this.#channel?.close(code, reason);
    this.#release();
  }

  #release(): void {
    this.#channel = undefined;
    this.#stopWatching();
    for (const feed of this.#feeds.values()) feed.end();
    this.#feeds.clear();
  }

  #handle(request: Request): void {
    switch (request.type) {
      case 'attach':
        return this.#attach(request.view, request.id);
      case 'detach':
        this.#feed(request.view).end();
        return void this.#feeds.delete(request.view);
      case 'ack':
        return this.#feed(request.view).acknowledge(request.sent);
      case 'sessions-ack':
        return this.#roster.acknowledged();
      case 'ping':
        return void this.send({ type: 'pong' });
      default:
        return this.#run(request);
    }
  }

  #attach(view: number, id: string): void {
    if (this.#feeds.has(view)) throw new ProtocolError('view is attached already');
    if (this.#feeds.size >= MAX_VIEWS) throw new ProtocolError('too many views');
    this.#feeds.set(view, new Feed(this, view, id));
    // The grant may have gained this id since the list was sent.
    this.changed(id);
  }

  #feed(view: number): Feed {
    const feed = this.#feeds.get(view);
    if (!feed) throw new ProtocolError('no such view');
    return feed;
  }

  #run(command: Command): void {
    const outcome = this.#controls.run(command, this.scope.covers(command.id));
    if (command.type === 'write') for (const feed of this.#feeds.values()) if (feed.id === command.id) feed.typed();
    if (!('call' in command)) {
      outcome.catch((error) => this.send({ type: 'complaint', id: command.id, failure: toFailure(error) }));
      return;
    }
    const reply = (result: Pick<Extract<Notice, { type: 'reply' }>, 'started' | 'failure'>): void =>
      this.guard(() => {
        // The list goes first, so that the code awaiting this call finds it current.
        this.#roster.changed(command.id);
        this.#roster.flush();
        this.send({ type: 'reply', call: command.call, ...result });
      });
    outcome.then(
      (started) => reply(started ? { started } : {}),
      (error) => reply({ failure: toFailure(error) }),
    );
  }
}
