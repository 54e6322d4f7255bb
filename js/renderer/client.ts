import { type Port, portChannel } from '../wire/channel.js';
import type { SessionSummary } from '../wire/messages.js';
import { expectArgument, expectInRange, isId } from '../wire/values.js';
import { Hub } from './hub.js';
import { type RemoteSession, SessionHandle } from './session.js';
import { socketChannel } from './socket-channel.js';
import type { Link } from './uplink.js';

export interface Client {
  session(id: string): RemoteSession;
  /** The link and the granted sessions, now and on every change. Returns the call that stops watching. */
  watch(listener: (now: { link: Link; sessions: SessionSummary[] }) => void): () => void;
  /** Ends the link and its views. The sessions run on. */
  close(): void;
}

/** Over a port, or over a WebSocket URL, which reconnects by itself. */
export function connect(to: Port | string | URL): Client {
  const isUrl = typeof to === 'string' || to instanceof URL;
  const hub = new Hub(isUrl ? socketChannel(to) : portChannel(to), isUrl);
  const handles = new Map<string, RemoteSession>();
  return {
    session(id) {
      expectArgument(typeof id === 'string' && /^[^\0]+$/.test(id), 'id', 'a non-empty string with no NUL');
      expectInRange(isId(id), 'id', 'at most 1,024 bytes');
      const handle = handles.get(id) ?? new SessionHandle(hub, id);
      handles.set(id, handle);
      return handle;
    },
    watch: (listener) => hub.watch(listener, () => ({ link: hub.uplink.link, sessions: [...hub.sessions.values()] })),
    close: () => hub.uplink.close(),
  };
}
