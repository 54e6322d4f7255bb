// The protocol between `serve` and `connect`. It is the same over every kind of port and over a WebSocket.
import type { Mode, PtyData, PtySnapshot, PtyStarted, Session, ViewEvent } from 'ptyvisor';

/** Raised when a change would confuse a page that was loaded from an older server. */
export const PROTOCOL = 1;

/** The most input that one write or paste carries. */
export const MAX_INPUT_BYTES = 16 * 1024 * 1024;
/** The most that a request holds besides its input. */
export const MAX_HEADER_BYTES = 16 * 1024;
export const MAX_REQUEST_BYTES = MAX_INPUT_BYTES + MAX_HEADER_BYTES;
/** The most views on one link. Each may have a window of output under way, so this bounds the link's memory. */
export const MAX_VIEWS = 1024;

/** Why a link ended: WebSocket close codes, which ports borrow. */
export const Close = {
  done: 1000,
  stopped: 1001,
  wrongProtocol: 1002,
  dropped: 1006,
  malformed: 1008,
  oversized: 1009,
  serverFault: 1011,
  unauthorised: 4401,
  wrongOrigin: 4403,
  noSession: 4404,
  remotePeer: 4408,
} as const;

export type SessionSummary = Pick<Session, 'id' | 'state' | 'epoch' | 'metadata'> & { title: string };
export interface Size {
  cols: number;
  rows: number;
}
export interface Colors {
  foreground: string;
  background: string;
}
export interface Failure {
  name: string;
  code: string;
  message: string;
}

/** What the grant lets the other side do besides looking. `open` includes `write`. */
export type Access = 'read' | 'write' | 'open';

/** The process that input is meant for: an epoch, or whichever one this link's last restart starts. */
export type Target = number | 'restarted';

/** From the renderer. One with a `call` gets a `reply`. */
export type Request =
  | { type: 'attach'; view: number; id: string }
  | { type: 'detach'; view: number }
  | { type: 'ack'; view: number; sent: number }
  | { type: 'sessions-ack' }
  | { type: 'ping' }
  | { type: 'write'; id: string; target: Target; data: Uint8Array }
  | { type: 'paste'; call: number; id: string; target: Target; submit: boolean; data: Uint8Array }
  | { type: 'resize'; id: string; size: Size }
  | { type: 'colors'; id: string; colors: Colors }
  | { type: 'restart'; call: number; id: string; mode: Mode; size?: Size; colors?: Colors }
  | { type: 'stop'; call: number; id: string }
  | { type: 'close'; call: number; id: string };

type WithBytes<Event> = Omit<Event, 'data'> & { data: Uint8Array };
/** A view's event as a renderer gets it: bytes are a `Uint8Array`. */
export type RemoteEvent = Exclude<ViewEvent, PtyData | PtySnapshot> | WithBytes<PtyData> | WithBytes<PtySnapshot>;

/** From the server. */
export type Notice =
  | { type: 'welcome'; protocol: number; access: Access; sessions: SessionSummary[] }
  | { type: 'sessions'; changed: SessionSummary[]; gone: string[] }
  /** `mark` asks for an `ack` of that count, once the view has dealt with this notice and all before it. */
  | (RemoteEvent & { view: number; mark?: number })
  | { type: 'mark'; view: number; mark: number }
  | { type: 'reply'; call: number; started?: PtyStarted; failure?: Failure }
  /** A request with no `call` went wrong, such as a write that overfilled the session's queue. */
  | { type: 'complaint'; id: string; failure: Failure }
  | { type: 'pong' };
