import type { Mode, PtyStarted, Session } from 'ptyvisor';
import {
  type Access,
  type Colors,
  MAX_INPUT_BYTES,
  type RemoteEvent,
  type Request,
  type Size,
  type Target,
} from '../wire/messages.js';
import {
  expectArgument,
  expectInRange,
  expectOptions,
  isCells,
  isColors,
  isCount,
  isMode,
  MAX_CELLS,
} from '../wire/values.js';
import type { Hub } from './hub.js';
import type { Link, Phase } from './uplink.js';

export interface SessionStatus {
  link: Link;
  phase: Phase;
  access: Access;
  /** `closed` also for an id that was never opened, or that the grant does not cover. */
  state: Session['state'];
}

/** An id on the other side of a link. It stands for whichever session has that id, now or later. */
export interface RemoteSession {
  readonly id: string;
  /**
   * Feeds a terminal view: a snapshot, then every later event, across reconnections and reopenings of the id.
   * A listener that returns a promise counts as busy until it settles; one that falls behind skips to a new snapshot.
   */
  attach(listener: (event: RemoteEvent) => unknown): () => void;
  /**
   * Input goes to one process and never to its replacement: to `epoch`, or else to the one that this client last
   * heard of or is restarting. False, and nothing is sent, when that one is known not to take it.
   */
  write(data: string | Uint8Array, options?: { epoch?: number }): boolean;
  paste(text: string, options?: { submit?: boolean; epoch?: number }): Promise<void>;
  resize(cols: number, rows: number): void;
  /** The colours, as `#rrggbb`, that a program is told when it asks. */
  setColors(colors: Colors): void;
  /** Replaces the process; with `Grant.open`, also opens the id. Default mode: `fresh`. */
  restart(options?: { mode?: Mode }): Promise<PtyStarted>;
  stop(): Promise<void>;
  /** Ends the process and forgets the session. Needs `Grant.open`. */
  close(): Promise<void>;
  /** The link and this session's state, now and whenever either may have changed. */
  watch(listener: (status: SessionStatus) => void): () => void;
}

/** No process has this epoch. */
const NOBODY = 0;

const encoder = new TextEncoder();

function toInput(data: string | Uint8Array): Uint8Array {
  const bytes = typeof data === 'string' ? encoder.encode(data) : data;
  expectInRange(bytes.length <= MAX_INPUT_BYTES, 'data', `at most ${MAX_INPUT_BYTES >> 20} MiB at a time`);
  return bytes;
}

function expectEpoch(epoch: unknown): void {
  expectArgument(epoch === undefined || isCount(epoch), 'options.epoch', 'an epoch');
}

export class SessionHandle implements RemoteSession {
  readonly #hub: Hub;
  #views = 0;
  #restarts = 0;
  /** The newest process that a view or a restart has shown this side. Epochs mean nothing on another link. */
  #seen: { link: Link; epoch: number; isRunning: boolean } | undefined;
  /** Sent along with a restart, so that a session that it opens starts with them. */
  #size: Size | undefined;
  #colors: Colors | undefined;

  constructor(
    hub: Hub,
    readonly id: string,
  ) {
    this.#hub = hub;
  }

  attach(listener: (event: RemoteEvent) => unknown): () => void {
    expectArgument(typeof listener === 'function', 'listener', 'a function');
    let detach: (() => void) | undefined = this.#hub.attach(this.id, (event) => {
      this.#note(event);
      return listener(event);
    });
    if (this.#views++ === 0) this.#seen = undefined;
    return () => {
      if (detach) this.#views -= 1;
      detach?.();
      detach = undefined;
    };
  }

  write(data: string | Uint8Array, options: { epoch?: number } = {}): boolean {
    expectArgument(typeof data === 'string' || data instanceof Uint8Array, 'data', 'a string or a Uint8Array');
    expectOptions(options, 'options', ['epoch']);
    expectEpoch(options.epoch);
    // A copy, since it may wait for the link while the caller reuses its buffer.
    const request = { type: 'write', id: this.id, data: new Uint8Array(toInput(data)) } as const;
    const aim = this.#aim(options.epoch);
    let isTaken = true;
    this.#hub.inOrder(() => {
      const target = aim();
      isTaken = target !== NOBODY && this.#send({ ...request, target });
    });
    return isTaken;
  }

  paste(text: string, options: { submit?: boolean; epoch?: number } = {}): Promise<void> {
    expectArgument(typeof text === 'string', 'text', 'a string');
    expectOptions(options, 'options', ['submit', 'epoch']);
    const { submit = false, epoch } = options;
    expectArgument(typeof submit === 'boolean', 'options.submit', 'a boolean');
    expectEpoch(epoch);
    const request = { type: 'paste', id: this.id, submit, data: toInput(text) } as const;
    const aim = this.#aim(epoch);
    return this.#hub.call((call) => ({ ...request, call, target: aim() })).then(() => {});
  }

  resize(cols: number, rows: number): void {
    for (const [name, cells] of Object.entries({ cols, rows })) {
      expectArgument(typeof cells === 'number', name, 'a number');
      expectInRange(isCells(cells), name, `an integer from 1 to ${MAX_CELLS}`);
    }
    this.#size = { cols, rows };
    this.#send({ type: 'resize', id: this.id, size: this.#size });
  }

  setColors(colors: Colors): void {
    expectOptions(colors, 'colors', ['foreground', 'background']);
    expectArgument(isColors(colors), 'colors', 'a foreground and a background as #rrggbb');
    this.#colors = { ...colors };
    this.#send({ type: 'colors', id: this.id, colors: this.#colors });
  }

  restart(options: { mode?: Mode } = {}): Promise<PtyStarted> {
    expectOptions(options, 'options', ['mode']);
    const { mode = 'fresh' } = options;
    expectArgument(isMode(mode), 'options.mode', '"fresh" or "resume"');
    this.#restarts += 1;
    const outcome = this.#hub
      .call((call) => ({ type: 'restart', call, id: this.id, mode, size: this.#size, colors: this.#colors }))
      .then((started) => {
        this.#note(started as PtyStarted);
        return started as PtyStarted;
      })
      .finally(() => (this.#restarts -= 1));
    // As on a local session, nobody has to await it.
    outcome.catch(() => {});
    return outcome;
  }

  async stop(): Promise<void> {
    await this.#hub.call((call) => ({ type: 'stop', call, id: this.id }));
  }

  async close(): Promise<void> {
    await this.#hub.call((call) => ({ type: 'close', call, id: this.id }));
  }

  watch(listener: (status: SessionStatus) => void): () => void {
    return this.#hub.watch(listener, () => {
      const { uplink, access, sessions } = this.#hub;
      return { link: uplink.link, phase: uplink.phase, access, state: sessions.get(this.id)?.state ?? 'closed' };
    });
  }

  #send(request: Request): boolean {
    const hub = this.#hub;
    hub.inOrder(() => hub.access !== 'read' && hub.uplink.send(request));
    return hub.access !== 'read' && (hub.uplink.phase === 'up' || hub.uplink.phase === 'connecting');
  }

  /** Input that waits for the link learns its process only then, but a later `restart()` has no say in it. */
  #aim(epoch: number | undefined): () => Target {
    return epoch === undefined && this.#restarts > 0 ? () => 'restarted' : () => this.#running(epoch);
  }

  #running(epoch: number | undefined): number {
    const summary = this.#hub.sessions.get(this.id);
    const listed = summary && { epoch: summary.epoch, isRunning: summary.state === 'running' };
    const seen = this.#views > 0 && this.#seen?.link === this.#hub.uplink.link ? this.#seen : undefined;
    // Until its first snapshot on this link, a view may be showing another server's process of the same number.
    const known = seen ?? (epoch !== undefined && this.#views > 0 ? undefined : listed);
    return known?.isRunning && (epoch ?? known.epoch) === known.epoch ? known.epoch : NOBODY;
  }

  #note(event: RemoteEvent): void {
    const { link } = this.#hub.uplink;
    const seen = this.#seen?.link === link ? this.#seen : undefined;
    if (event.type !== 'pty-started' && event.type !== 'pty-snapshot' && event.type !== 'pty-exit') return;
    // A view that is catching up replays what another has shown already.
    if (seen && event.epoch < seen.epoch) return;
    const isRunning = event.type === 'pty-snapshot' ? event.state === 'running' : event.type === 'pty-started';
    this.#seen = { link, epoch: event.epoch, isRunning };
  }
}
