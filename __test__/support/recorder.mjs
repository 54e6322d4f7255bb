import { describeEvent } from './order.mjs';
import { Watch } from './waiting.mjs';

export const EVENT_TYPES = [
  'pty-started',
  'pty-data',
  'pty-exit',
  'pty-failed',
  'pty-resize',
  'pty-title',
  'pty-cwd',
  'pty-bell',
  'session-closed',
];

/** Keeps events and waits for them. Each `where` holds fields that an event must have, such as `{ id, epoch }`. */
export class Recorder {
  events = [];
  #times = new WeakMap();
  #watch = new Watch();

  /** A listener: `session.attach(log.add)`. */
  add = (event) => {
    this.events.push(event);
    this.#times.set(event, performance.now());
    this.#watch.changed();
  };

  all(type, where = {}) {
    const fields = Object.entries({ type, ...where });
    return this.events.filter((event) => fields.every(([name, value]) => event[name] === value));
  }

  /** When `event` arrived, on the clock of `performance.now()`. */
  timeOf(event) {
    return this.#times.get(event);
  }

  /** The types of the events so far, without the output. */
  outline() {
    return this.events.map(({ type }) => type).filter((type) => type !== 'pty-data');
  }

  bytes(where) {
    return Buffer.concat(this.all('pty-data', where).map(({ data }) => data));
  }

  text(where) {
    return String(this.bytes(where));
  }

  /** Waits for the first such event; one that has already come counts. */
  event(type, where) {
    return this.nth(1, type, where);
  }

  /** Waits for the `count`th such event, counting from 1. */
  nth(count, type, where = {}) {
    return this.when(() => this.all(type, where)[count - 1], `${type} #${count} ${JSON.stringify(where)}`);
  }

  /** Waits until the output holds a string, or matches a RegExp; resolves with the match. */
  output(pattern, where = {}) {
    const find = typeof pattern === 'string' ? (text) => text.includes(pattern) : (text) => pattern.exec(text);
    return this.when(() => find(this.text(where)), `output ${String(pattern).slice(-200)} ${JSON.stringify(where)}`);
  }

  /** Waits for a truthy answer from `probe`, which is asked now and after each event. */
  when(probe, what = String(probe)) {
    return this.#watch.when(probe, () => `${what}, after:\n${this.events.slice(-12).map(describeEvent).join('\n')}`);
  }
}

/** Records a supervisor's or a session's events from now on. By default that makes it a `pty-data` listener. */
export function record(emitter, types = EVENT_TYPES) {
  const log = new Recorder();
  for (const type of types) emitter.on(type, log.add);
  return log;
}
