import type { IncomingMessage, Server } from 'node:http';
import type { Supervisor } from 'ptyvisor';
import type * as Ws from 'ws';
import { Close, MAX_REQUEST_BYTES } from '../wire/messages.js';
import { codedError, expectArgument, expectOptions } from '../wire/values.js';
import { type Refusal, screenOrigin, screenPeer } from './admission.js';
import { Connection } from './connection.js';
import { reportFault } from './failure.js';
import { checkGrant, checkSupervisor, type Grant, Scope } from './grant.js';
import { socketChannel } from './socket-channel.js';
import { onUpgrade } from './upgrades.js';

export interface WebSocketOptions {
  /** Default: `/api/pty`. */
  path?: string;
  /** Null refuses the client. */
  authorize: (request: IncomingMessage) => Grant | null | Promise<Grant | null>;
  /** Pages that may connect. Default: this server's own, and only under a loopback host name. */
  origins?: string[];
  /** Accepts peers beyond the loopback addresses. Default: false. */
  allowRemote?: boolean;
}

/** How long a peer gets to answer a close before its socket is destroyed. */
const CLOSE_TIMEOUT_MS = 2000;

/** Lends sessions to browsers that connect to `server`. Returns the call that stops serving. */
export function serveWebSocket(supervisor: Supervisor, server: Server, options: WebSocketOptions): () => void {
  checkSupervisor(supervisor);
  checkOptions(server, options);
  const { path = '/api/pty', authorize, origins, allowRemote } = options;

  const { WebSocketServer } = loadWs();
  const settings = { noServer: true, clientTracking: false, closeTimeout: CLOSE_TIMEOUT_MS };
  const admitted = new WebSocketServer({ ...settings, maxPayload: MAX_REQUEST_BYTES });
  // A page cannot read an HTTP status, so a refusal is a handshake and a close. Nothing that it sends is buffered.
  const refused = new WebSocketServer({ ...settings, maxPayload: 1 });
  const connections = new Set<Connection>();

  async function admit(request: IncomingMessage): Promise<Scope | Refusal> {
    const refusal = (allowRemote ? undefined : screenPeer(request, server)) ?? screenOrigin(request, origins);
    if (refusal) return refusal;
    try {
      const grant = await authorize(request);
      if (!grant) return { code: Close.unauthorised, reason: 'not authorised' };
      checkGrant(grant);
      const scope = new Scope(supervisor, grant);
      return scope.isEmpty ? { code: Close.noSession, reason: 'no granted session' } : scope;
    } catch (error) {
      reportFault(error);
      return { code: Close.serverFault, reason: 'server fault' };
    }
  }

  const stopListening = onUpgrade(server, path, async (request, socket, head) => {
    const verdict = await admit(request);
    (verdict instanceof Scope ? admitted : refused).handleUpgrade(request, socket, head, (webSocket) => {
      if (!(verdict instanceof Scope)) return webSocket.on('error', () => {}).close(verdict.code, verdict.reason);
      const connection = new Connection(verdict, socketChannel(webSocket));
      connections.add(connection);
      webSocket.on('close', () => connections.delete(connection));
    });
  });

  return () => {
    stopListening();
    // Turns away those whose `authorize` is still under way.
    admitted.close();
    for (const connection of connections) connection.end();
  };
}

function checkOptions(server: Server, options: WebSocketOptions): void {
  const isServer = typeof server?.on === 'function' && typeof server.address === 'function';
  expectArgument(isServer, 'server', 'an http.Server (with Express, what app.listen() returns)');
  expectOptions(options, 'options', ['path', 'authorize', 'origins', 'allowRemote']);
  const { path = '/', authorize, origins = [], allowRemote = false } = options;
  expectArgument(typeof path === 'string' && /^\/[^?#]*$/.test(path), 'options.path', 'a path such as /api/pty');
  expectArgument(typeof authorize === 'function', 'options.authorize', 'a function');
  const areOrigins = Array.isArray(origins) && origins.every((origin) => /^[a-z][\w+.-]*:\/\/[^*]*$/i.test(origin));
  expectArgument(areOrigins, 'options.origins', 'an array of origins such as https://example.com');
  expectArgument(typeof allowRemote === 'boolean', 'options.allowRemote', 'a boolean');
}

/** `ws` is an optional peer: an Electron app that serves only ports does without it. */
function loadWs(): typeof Ws {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    return require('ws');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    throw codedError('MODULE_NOT_FOUND', 'serveWebSocket needs the "ws" package: npm install ws');
  }
}
