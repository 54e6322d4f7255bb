import type { OpenChannel } from '../wire/channel.js';
import { encode } from '../wire/frame.js';
import { Close } from '../wire/messages.js';
import { codedError, expectArgument } from '../wire/values.js';

const HEARTBEAT_MS = 10_000;

/** Takes `ws:` and `http:` URLs, and ones relative to the page. */
function toSocketUrl(to: string | URL): string {
  let url: URL | undefined;
  try {
    url = new URL(to, globalThis.location?.href);
  } catch {
    // Reported below, without the URL, which may hold a token.
  }
  expectArgument(!!url && /^(ws|http)s?:$/.test(url.protocol), 'to', 'a MessagePort or a ws:, wss: or http(s): URL');
  url.hash = '';
  return url.href.replace(/^http/, 'ws');
}

/** Each call of the result opens a new WebSocket. */
export function socketChannel(to: string | URL): OpenChannel {
  const url = toSocketUrl(to);
  if (typeof WebSocket === 'undefined') {
    throw codedError('ERR_NO_WEBSOCKET', 'This runtime has no WebSocket; set globalThis.WebSocket to that of "ws"');
  }

  return (receiver) => {
    const socket = new WebSocket(url);
    socket.binaryType = 'arraybuffer';

    const release = (): void => {
      clearInterval(heartbeat);
      socket.onmessage = socket.onclose = null;
      socket.close(Close.done);
    };
    const ended = (code: number, reason: string): void => {
      release();
      receiver.closed(code, reason);
    };

    // A browser takes minutes to notice a link that went silent. Beats are counted, not timed: a hidden tab's are late.
    let silentBeats = 0;
    const heartbeat = setInterval(() => {
      silentBeats += 1;
      if (silentBeats > 2) ended(Close.dropped, '');
      else if (socket.readyState === socket.OPEN) socket.send(encode({ type: 'ping' }));
    }, HEARTBEAT_MS);

    socket.onmessage = ({ data }) => {
      silentBeats = 0;
      receiver.received(typeof data === 'string' ? data : new Uint8Array(data));
    };
    socket.onclose = ({ code, reason }) => ended(code, reason);
    // `close` follows every error, but the WebSocket of "ws" throws one that has no listener.
    socket.onerror = () => {};
    return { send: (frame) => socket.send(frame), close: release };
  };
}
