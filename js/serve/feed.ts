import type { Session, ViewEvent } from 'ptyvisor';
import { ProtocolError } from '../wire/frame.js';
import { toFailure } from './failure.js';
import type { Peer } from './peer.js';

/** Unacknowledged output that a view may have under way. A burst of this size arrives whole. */
const WINDOW_BYTES = 1024 * 1024;
/** The window during a flood, when whatever is under way stands between Ctrl-C and the prompt. */
const FLOOD_WINDOW_BYTES = 64 * 1024;
/** A flood is over when the view has kept up for this long. */
const FLOOD_MS = 1000;
const MARK_EVERY_BYTES = 16 * 1024;
/** A flood is shown as a run of snapshots; more of them than this would not be seen. */
const SNAPSHOT_INTERVAL_MS = 33;
/** After a key the next snapshot comes early, leaving the program this long to answer. */
const ANSWER_MS = 3;

const lengthOf = (event: ViewEvent): number => ('data' in event ? event.data.length : 0);

/**
 * One view's events, for as long as the view lives: across a close and reopening of its id too.
 * A view that falls a window behind gets nothing more until it has caught up, and then a new snapshot.
 */
export class Feed {
  /** The session that the view was last given, until the view has been told of its closing. */
  #session: Session | undefined;
  #detach: (() => void) | undefined;
  /** Set while the view is behind; it still counts as a view of the session. */
  #release: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;

  #sent = 0;
  #marked = 0;
  #acknowledged = 0;
  #snapshotBytes = 0;
  #attachedAt = -Infinity;
  #caughtUpAt = -Infinity;
  #typedAt = -Infinity;

  constructor(
    private readonly peer: Peer,
    private readonly view: number,
    readonly id: string,
  ) {}

  /** Attaches to the session that has this id now, unless the view is busy with one. */
  follow(): void {
    if (!this.#detach && !this.#release && this.#session !== this.peer.scope.get(this.id)) this.#attach();
  }

  acknowledge(sent: number): void {
    if (sent <= this.#acknowledged || sent > this.#marked) throw new ProtocolError('bad sent in ack');
    this.#acknowledged = sent;
    this.#planCatchUp();
  }

  /** The other side has typed into this session, perhaps Ctrl-C, and waits for the answer. */
  typed(): void {
    if (performance.now() - this.#typedAt < SNAPSHOT_INTERVAL_MS) return;
    this.#typedAt = performance.now();
    this.#planCatchUp();
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#detach?.();
    this.#release?.();
    this.#detach = this.#release = undefined;
  }

  #attach(): void {
    const session = this.peer.scope.get(this.id);
    if (this.#session && this.#session !== session) this.#send({ type: 'session-closed', id: this.id });
    this.#session = session;
    this.#attachedAt = performance.now();
    try {
      this.#detach = session?.attach((event) => this.peer.guard(() => this.#forward(event)));
    } catch (error) {
      // It keeps no screen.
      const { code, message } = toFailure(error);
      this.#send({ type: 'pty-failed', id: this.id, error: { code, message } });
    }
  }

  #forward(event: ViewEvent): void {
    if (!this.peer.scope.covers(this.id)) {
      this.#moveOn();
      return this.peer.changed(this.id);
    }
    if (event.type === 'pty-snapshot') this.#snapshotBytes = event.data.length;
    if (this.#wouldOverrun(event)) return this.#fallBehind();
    if (event.type === 'session-closed') return this.#moveOn();
    this.#send(event);
  }

  #moveOn(): void {
    this.end();
    this.#attach();
  }

  #wouldOverrun(event: ViewEvent): boolean {
    const window = performance.now() - this.#caughtUpAt < FLOOD_MS ? FLOOD_WINDOW_BYTES : WINDOW_BYTES;
    // Skipping pays only once the backlog outweighs the snapshot that would replace it.
    return this.#sent - this.#acknowledged + lengthOf(event) > window + 2 * this.#snapshotBytes;
  }

  #fallBehind(): void {
    // A closed session is still sending its last output, but can no longer be retained.
    const release = this.#session?.state === 'closed' ? (): void => {} : this.#session?.retain();
    this.end();
    this.#release = release;
    // One more on the count, so that there is always a new mark for the view to answer.
    this.#marked = this.#sent += 1;
    this.peer.send({ type: 'mark', view: this.view, mark: this.#marked });
  }

  #planCatchUp(): void {
    if (!this.#release || this.#acknowledged < this.#sent) return;
    const now = performance.now();
    const isAwaited = now - this.#typedAt < SNAPSHOT_INTERVAL_MS;
    const due = isAwaited ? this.#typedAt + ANSWER_MS : this.#attachedAt + SNAPSHOT_INTERVAL_MS;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.peer.guard(() => this.#catchUp()), Math.max(due - now, 0));
  }

  #catchUp(): void {
    this.#caughtUpAt = performance.now();
    this.#attach();
    this.#release?.();
    this.#release = undefined;
  }

  #send(event: ViewEvent): void {
    const count = this.#sent + lengthOf(event);
    // The mark rides along: in Electron a message costs as much as tens of kilobytes in one.
    const mark = count - this.#marked >= MARK_EVERY_BYTES ? (this.#marked = count) : undefined;
    this.#sent += this.peer.send({ ...event, view: this.view, mark });
  }
}
