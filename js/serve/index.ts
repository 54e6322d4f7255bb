// Main process or server: lends sessions to a renderer or a browser, through the supervisor's public API alone.
import type { Supervisor } from 'ptyvisor';
import { type Port, portChannel } from '../wire/channel.js';
import { Connection } from './connection.js';
import { checkGrant, checkSupervisor, type Grant, Scope } from './grant.js';

export type { Grant, Port };
export { serveWebSocket, type WebSocketOptions } from './websocket.js';

/**
 * Lends the granted sessions to whoever holds the other end of `port`, until that end closes.
 * Returns the call that stops serving and closes the port.
 */
export function serve(supervisor: Supervisor, port: Port, grant: Grant): () => void {
  checkSupervisor(supervisor);
  checkGrant(grant);
  const connection = new Connection(new Scope(supervisor, grant), portChannel(port));
  return () => connection.end();
}
