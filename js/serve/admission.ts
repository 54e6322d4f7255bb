// Who may open a WebSocket, before the app's `authorize` is asked.
import type { IncomingMessage, Server } from 'node:http';
import { BlockList, isIPv6 } from 'node:net';
import { Close } from '../wire/messages.js';

export interface Refusal {
  code: number;
  reason: string;
}

const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

export function screenPeer(request: IncomingMessage, server: Server): Refusal | undefined {
  const address = request.socket.remoteAddress;
  // The peer of a Unix socket or named pipe has no address, and is on this machine.
  if (address === undefined && typeof server.address() === 'string') return undefined;
  if (address !== undefined && loopback.check(address, isIPv6(address) ? 'ipv6' : 'ipv4')) return undefined;
  return { code: Close.remotePeer, reason: 'peer address not allowed' };
}

/** Any page may open a WebSocket to any host, so the server has to check which page it was. */
export function screenOrigin(request: IncomingMessage, origins: string[] | undefined): Refusal | undefined {
  const { origin, host = '' } = request.headers;
  // Browsers always send one, so this client is not a page.
  if (origin === undefined) return undefined;
  const refusal = (what: string): Refusal => ({ code: Close.wrongOrigin, reason: `${what} not allowed` });
  if (origins) return origins.map(normalise).includes(normalise(origin)) ? undefined : refusal('origin');
  // A page that has pointed its own domain at 127.0.0.1 has a matching Origin and Host.
  if (!LOOPBACK_HOST.test(host)) return refusal('host');
  const isOwn = ['http', 'https'].some((scheme) => normalise(`${scheme}://${host}`) === normalise(origin));
  return isOwn ? undefined : refusal('origin');
}

/** Evens out case, a default port and a trailing slash. `URL.origin` would make every custom scheme "null". */
function normalise(origin: string): string {
  try {
    const { protocol, host } = new URL(origin);
    return `${protocol}//${host}`;
  } catch {
    return origin;
  }
}
