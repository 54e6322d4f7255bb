import { callListener, closedError, expectFunction } from '../errors.js';
import type { Call } from '../protocol.js';
import type { ViewEvent } from '../types/events.js';
import type { Port } from './port.js';

interface View {
  /** The request that Rust knows it by. */
  call: Call;
  /** Without one, it only counts as a view. */
  listener?: (event: ViewEvent) => void;
}

export class Views {
  readonly #views = new Map<Call, View>();

  constructor(private readonly port: Port) {}

  attach(listener: (event: ViewEvent) => void): () => void {
    expectFunction('listener', listener);
    return this.#add({ call: 0, listener });
  }

  retain(): () => void {
    return this.#add({ call: 0 });
  }

  /** Attaches the views from before that call to the session that it opens. */
  renew(opening: Call): void {
    for (const view of [...this.#views.values()].filter(({ call }) => call < opening)) {
      const call = this.port.send({ attach: { fed: Boolean(view.listener) } });
      if (call === 0) return;
      this.#remove(view);
      this.#keep(view, call);
    }
  }

  show(call: Call, event: ViewEvent): void {
    const view = this.#views.get(call);
    const listener = view?.listener;
    if (!view || !listener) return;
    // A view may hear of an ending after the session's listeners, and Node must stay for that.
    if (event.type === 'pty-snapshot') this.port.channel.setBusy(view, event.ending === null);
    if (event.type === 'pty-exit' || event.type === 'pty-failed' || event.type === 'session-closed') {
      this.port.channel.setBusy(view, false);
    }
    if (event.type === 'session-closed') this.#views.delete(call);
    callListener(() => listener(event));
  }

  showAll(event: ViewEvent): void {
    for (const call of this.#views.keys()) this.show(call, event);
  }

  #add(view: View): () => void {
    const call = this.port.send({ attach: { fed: Boolean(view.listener) } });
    if (call === 0) throw closedError('session');
    this.#keep(view, call);
    return () => this.#remove(view);
  }

  #keep(view: View, call: Call): void {
    view.call = call;
    this.#views.set(call, view);
    this.port.channel.setBusy(view, Boolean(view.listener));
  }

  #remove(view: View): void {
    if (!this.#views.delete(view.call)) return;
    this.port.channel.setBusy(view, false);
    this.port.send({ removeView: { view: view.call } });
  }
}
