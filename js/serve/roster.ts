import type { Session } from 'ptyvisor';
import { PROTOCOL, type SessionSummary } from '../wire/messages.js';
import type { Peer } from './peer.js';

const summarise = ({ id, state, epoch, metadata, title }: Session): SessionSummary => ({
  id,
  state,
  epoch,
  metadata,
  title,
});

/**
 * Keeps the other side's list of sessions current. One update is under way at a time, and changes merge meanwhile,
 * so a frozen window costs nothing however often a title changes.
 */
export class Roster {
  /** The ids on the other side's list. */
  readonly #listed = new Set<string>();
  readonly #stale = new Set<string>();
  #awaitingAck = false;

  constructor(private readonly peer: Peer) {}

  welcome(): void {
    const sessions = this.peer.scope.list().map(summarise);
    for (const { id } of sessions) this.#listed.add(id);
    this.peer.send({ type: 'welcome', protocol: PROTOCOL, access: this.peer.scope.access, sessions });
  }

  changed(id: string): void {
    if (this.#listed.has(id) || this.peer.scope.get(id)) this.#stale.add(id);
    else this.#stale.delete(id);
    if (!this.#awaitingAck) this.flush();
  }

  acknowledged(): void {
    this.#awaitingAck = false;
    this.flush();
  }

  /** Sends what has changed, without waiting for its turn. */
  flush(): void {
    if (this.#stale.size === 0) return;
    const changed: SessionSummary[] = [];
    const gone: string[] = [];
    for (const id of this.#stale) {
      const session = this.peer.scope.get(id);
      if (session) {
        this.#listed.add(id);
        changed.push(summarise(session));
      } else if (this.#listed.delete(id)) {
        gone.push(id);
      }
    }
    this.#stale.clear();
    this.#awaitingAck = true;
    this.peer.send({ type: 'sessions', changed, gone });
  }
}
