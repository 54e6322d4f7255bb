// Clients in this process, over real ports and real sockets.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { MessageChannel } from 'node:worker_threads';
import { connect } from 'ptyvisor/renderer';
import { serve, serveWebSocket } from 'ptyvisor/serve';
import { WebSocket } from 'ws';
import { Recorder, Watch } from '../../support/index.mjs';

// Node 20 has none of its own.
globalThis.WebSocket ??= WebSocket;

export const EVERYTHING = { sessions: () => true };

/** Echoes each line once, after `ready`. */
export const ECHO = { command: 'sh', args: ['-c', 'stty -echo; echo ready; exec cat'] };

/** `connect`, with `client.now`, what `watch` last said, and `client.when(probe)`, which waits on that. */
export function watchedClient(t, to) {
  const client = connect(to);
  const changes = new Watch();
  client.watch((now) => {
    client.now = now;
    changes.changed();
  });
  client.when = (probe) =>
    changes.when(
      () => probe(client.now),
      () => `${probe} in ${JSON.stringify(client.now)}`,
    );
  client.linked = (state) => client.when(({ link }) => link.state === state && link);
  t.after(() => client.close());
  return client;
}

/** Serves one end of a new channel and returns the other. */
export function servedPort(t, supervisor, grant = EVERYTHING) {
  const { port1, port2 } = new MessageChannel();
  const stop = serve(supervisor, port1, grant);
  t.after(stop);
  return { port: port2, stop };
}

/** An HTTP server on loopback that serves sessions. `cut()` destroys its sockets, as a failing network would. */
export async function servedSocket(t, supervisor, options = {}, onRequest = undefined) {
  const server = createServer(onRequest);
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket));
  const stop = serveWebSocket(supervisor, server, { authorize: () => EVERYTHING, ...options });
  const cut = () => sockets.forEach((socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    stop();
    cut();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { server, stop, cut, host, url: `ws://${host}${options.path ?? '/api/pty'}` };
}

/** Makes the server take its loopback peers for ones at `address`. */
export const disguisePeers = (server, address) =>
  server.prependListener('upgrade', ({ socket }) => Object.defineProperty(socket, 'remoteAddress', { value: address }));

/** For each transport, a function that gives a client whose link is up. */
export const TRANSPORTS = Object.entries({
  port: (t, supervisor, grant) => servedPort(t, supervisor, grant).port,
  WebSocket: async (t, supervisor, grant) => (await servedSocket(t, supervisor, { authorize: () => grant })).url,
}).map(([name, open]) => [
  name,
  async (t, supervisor, grant = EVERYTHING) => {
    const client = watchedClient(t, await open(t, supervisor, grant));
    await client.linked('up');
    return client;
  },
]);

export const [[, portClient]] = TRANSPORTS;

/** Attaches a recorder. `shows(text)` waits for text in a snapshot or in output. */
export function watchView(session, listener = () => {}) {
  const view = new Recorder();
  view.detach = session.attach((event) => {
    view.add(event);
    return listener(event);
  });
  view.shown = () => String(Buffer.concat(view.events.flatMap(({ data }) => (data ? [data] : []))));
  view.shows = (text) => view.when(() => view.shown().includes(text), `the view to show ${text}`);
  return view;
}

/** Resolves when the server has handled all that `client` has sent: a call is answered in its turn. */
export const roundTrip = (client) =>
  client
    .session('no such id')
    .stop()
    .catch(() => {});
