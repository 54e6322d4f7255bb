import type { EventEmitter } from 'node:events';

const CHANGES = ['on', 'addListener', 'prependListener', 'off', 'removeListener', 'removeAllListeners'] as const;

/** An emitter's method for when its `pty-data` listeners may have changed. */
export const outputListenersChanged = Symbol('outputListenersChanged');

interface Watcher {
  [outputListenersChanged](): void;
}

/** Wraps the methods, because listeners for `newListener` and `removeListener` fall to `removeAllListeners()`. */
export function watchOutputListeners(prototype: Watcher & Pick<EventEmitter, (typeof CHANGES)[number]>): void {
  for (const name of CHANGES) {
    const inherited = prototype[name];
    function value(this: Watcher, ...args: unknown[]): Watcher {
      Reflect.apply(inherited, this, args);
      if (args.length === 0 || args[0] === 'pty-data') this[outputListenersChanged]();
      return this;
    }
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
}
