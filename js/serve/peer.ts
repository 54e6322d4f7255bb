import type { Notice } from '../wire/messages.js';
import type { Scope } from './grant.js';

/** The other side of a connection, as the connection's parts use it. */
export interface Peer {
  readonly scope: Scope;
  /** Returns the size of what was sent. */
  send(notice: Notice): number;
  /** Has the list and the views look at this id again. */
  changed(id: string): void;
  /** Runs `work`, which may call the grant's functions. If it throws, this connection ends and nothing else. */
  guard(work: () => void): void;
}
