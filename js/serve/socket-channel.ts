import type { WebSocket } from 'ws';
import type { OpenChannel } from '../wire/channel.js';
import { Close } from '../wire/messages.js';

const HEARTBEAT_MS = 30_000;
/** Views stay within their windows, so only a peer that asks and acknowledges without reading gets this far. */
const MAX_UNREAD_BYTES = 256 * 1024 * 1024;
/** What Node spends on queueing a message, however short. */
const MESSAGE_OVERHEAD_BYTES = 512;

/** A channel over a socket of the `ws` package. */
export const socketChannel =
  (socket: WebSocket): OpenChannel =>
  (receiver) => {
    // A sleeping laptop never closes its end, and would count as a view for ever.
    let heard = true;
    const heartbeat = setInterval(() => {
      if (!heard) return socket.terminate();
      heard = false;
      socket.ping();
    }, HEARTBEAT_MS).unref();

    socket.on('pong', () => (heard = true));
    socket.on('message', (data: Buffer, isBinary) => {
      heard = true;
      receiver.received(isBinary ? data : data.toString());
    });
    // `ws` has begun to close the socket with the right code, but may wait long for the peer's answer.
    socket.on('error', ({ message }) => receiver.closed(Close.malformed, message));
    socket.on('close', (code, reason) => {
      clearInterval(heartbeat);
      receiver.closed(code, reason.toString());
    });

    let unsent = 0;
    const onSent = (): number => (unsent -= 1);
    return {
      send(frame) {
        if (socket.bufferedAmount + unsent * MESSAGE_OVERHEAD_BYTES > MAX_UNREAD_BYTES) return socket.terminate();
        unsent += 1;
        socket.send(frame, onSent);
      },
      close: (code, reason) => socket.close(code, reason),
    };
  };
