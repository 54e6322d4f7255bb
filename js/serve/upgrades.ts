// Shares a server's `upgrade` event between paths, ours and other libraries'.
import type { IncomingMessage, Server } from 'node:http';
import type { Duplex } from 'node:stream';
import { codedError } from '../wire/values.js';

type Handler = (request: IncomingMessage, socket: Duplex, head: Buffer) => void;

interface Router {
  routes: Map<string, Handler>;
  listener: Handler;
}

const routers = new WeakMap<Server, Router>();

/** Returns the call that gives `path` up again. */
export function onUpgrade(server: Server, path: string, handler: Handler): () => void {
  const { routes, listener } = routers.get(server) ?? createRouter(server);
  if (routes.has(path)) throw codedError('EADDRINUSE', `This server already serves sessions at ${path}`);
  if (routes.size === 0) server.on('upgrade', listener);
  routes.set(path, handler);
  return () => {
    if (routes.get(path) === handler) routes.delete(path);
    if (routes.size === 0) server.off('upgrade', listener);
  };
}

function createRouter(server: Server): Router {
  const routes = new Map<string, Handler>();
  const listener: Handler = (request, socket, head) => {
    const handler = routes.get(request.url?.split('?', 1)[0] ?? '');
    if (!handler && server.listenerCount('upgrade') > 1) return;
    // Node has taken its own listener off, and a reset with none would be an uncaught exception.
    socket.on('error', () => socket.destroy());
    if (handler) handler(request, socket, head);
    else socket.end('HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n', () => socket.destroy());
  };
  const router = { routes, listener };
  routers.set(server, router);
  return router;
}
