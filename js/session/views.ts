import { callListener, closedError, expectFunction } from '../errors.js';
import type { Call } from '../protocol.js';
import type { ViewEvent } from '../types/events.js';
import type { Port } from './port.js';

interface View {
  listener: (event: ViewEvent) => void;
}

export class Views {
  readonly #views = new Map<Call, View>();

  constructor(private readonly port: Port) {}

  attach(listener: (event: ViewEvent) => void): () => void {
    expectFunction('listener', listener);
    const call = this.#add(true);
    const view = { listener };
    this.#views.set(call, view);
    this.port.channel.setBusy(view, true);
    return () => {
      if (!this.#views.delete(call)) return;
      this.port.channel.setBusy(view, false);
      this.port.send({ removeView: { view: call } });
    };
  }

  retain(): () => void {
    const view = this.#add(false);
    return () => void this.port.send({ removeView: { view } });
  }

  show(call: Call, event: ViewEvent): void {
    const view = this.#views.get(call);
    if (!view) return;
    // A view may hear of an ending after the session's listeners, and Node must stay for that.
    if (event.type === 'pty-snapshot') this.port.channel.setBusy(view, event.ending === null);
    if (event.type === 'pty-exit' || event.type === 'pty-failed' || event.type === 'session-closed') {
      this.port.channel.setBusy(view, false);
    }
    if (event.type === 'session-closed') this.#views.delete(call);
    callListener(() => view.listener(event));
  }

  showAll(event: ViewEvent): void {
    for (const call of this.#views.keys()) this.show(call, event);
  }

  #add(fed: boolean): Call {
    const call = this.port.send({ attach: { fed } });
    if (call === 0) throw closedError('session');
    return call;
  }
}
