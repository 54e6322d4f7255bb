// One two-way stream of frames, and how to make one from any kind of MessagePort.
import type { Frame } from './frame.js';
import { Close } from './messages.js';
import { expectArgument } from './values.js';

export interface Channel {
  send(frame: Frame): void;
  /** Tells the other side why. The receiver hears nothing after this. */
  close(code: number, reason: string): void;
}

export interface Receiver {
  /** `frame` is whatever the other side sent. */
  received(frame: unknown): void;
  closed(code: number, reason: string): void;
}

export type OpenChannel = (receiver: Receiver) => Channel;

/** A MessagePort of Electron's main process, of worker_threads or of the DOM. */
export interface Port {
  postMessage(message: unknown): void;
}

type Listener = (event: { data: unknown }) => void;
type Subscribe = (type: string, listener: Listener) => void;

/** Electron's MessagePortMain has `on` and `off`; the other two have the DOM's methods. */
interface AnyPort extends Port, Partial<Record<'addEventListener' | 'removeEventListener' | 'on' | 'off', Subscribe>> {
  start(): void;
  close(): void;
}

/** Closing a port carries no reason, and a browser does not report it at all, so this goes first. */
interface Farewell {
  closeCode: number;
  reason: string;
}

const isFarewell = (data: unknown): data is Farewell =>
  typeof (data as Farewell)?.closeCode === 'number' && typeof (data as Farewell).reason === 'string';

/** In a page, calls `leave` as the page goes for good. Returns the call that stops listening. */
function onPageGone(leave: () => void): () => void {
  if (!('onpagehide' in globalThis)) return () => {};
  const page = globalThis as unknown as EventTarget;
  const hidden = (event: object): void => void ((event as { persisted: boolean }).persisted || leave());
  page.addEventListener('pagehide', hidden);
  return () => page.removeEventListener('pagehide', hidden);
}

export function portChannel(given: Port): OpenChannel {
  const port = given as AnyPort;
  const subscribe = port?.addEventListener ?? port?.on;
  const unsubscribe = port?.removeEventListener ?? port?.off;
  expectArgument(
    !!subscribe && !!unsubscribe && typeof port.postMessage === 'function' && typeof port.start === 'function',
    'port',
    'a MessagePort (contextBridge cannot carry one: hand it to the page with window.postMessage)',
  );

  return (receiver) => {
    const listeners = Object.entries<Listener>({
      message: ({ data }) => (isFarewell(data) ? ended(data.closeCode, data.reason) : receiver.received(data)),
      messageerror: () => receiver.received(undefined),
      close: () => ended(Close.dropped, ''),
    });
    const release = (): void => {
      for (const [type, listener] of listeners) unsubscribe.call(port, type, listener);
      stopWatchingPage();
      port.close();
    };
    const close = (closeCode: number, reason: string): void => {
      port.postMessage({ closeCode, reason } satisfies Farewell);
      release();
    };
    const ended = (code: number, reason: string): void => {
      release();
      receiver.closed(code, reason);
    };
    // Electron 25's renderer crashes if a port still has a `close` listener when its page is torn down.
    const stopWatchingPage = onPageGone(() => close(Close.done, ''));
    for (const [type, listener] of listeners) subscribe.call(port, type, listener);
    port.start();
    return { send: (frame) => port.postMessage(frame), close };
  };
}
