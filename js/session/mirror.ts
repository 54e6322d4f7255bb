import { closedError, toError } from '../errors.js';
import type { Call, Failure, Joined, Status } from '../protocol.js';
import type { PtyExit, PtyStarted, SessionEvent, SessionState } from '../types/events.js';
import type { Mode } from '../types/spec.js';

interface Waiter<T> {
  /** The latest turn when it began to wait. What happened before Rust saw that call is not its answer. */
  turn: Call;
  /** A start has been on its way since then, so one that another client stops is its own. */
  hasStart: boolean;
  resolve(value: T): void;
  reject(error: Error): void;
}

/**
 * A session's state as JavaScript knows it, and the promises that wait on it. A call that turns the
 * lifecycle sets the state at once; Rust's word counts again once it has seen that call.
 */
export class Mirror {
  state: SessionState = 'ended';
  lastStart: PtyStarted | null = null;
  lastExit: PtyExit | null = null;
  /** Nothing more will be heard of the session. */
  finished = false;
  /** Input is queued for the process on its way. */
  expecting = false;
  /** Of the start on its way, if this client asked for it and knows. */
  askedMode: Mode | undefined;
  /** A start was on its way when the session was last heard of or called. */
  owesOutcome = false;

  #failure: Failure | null = null;
  #turn: Call = 0;
  #lastStop: Call = 0;
  #starts: Waiter<PtyStarted>[] = [];
  #ends: Waiter<PtyExit>[] = [];

  /** `recipientChanged` is called when input starts to go to another process, before any can be written for it. */
  constructor(private readonly recipientChanged: () => void) {}

  /** The start of the process that is alive, even if it is being ended. */
  get alive(): PtyStarted | null {
    return this.lastStart?.epoch === this.lastExit?.epoch ? null : this.lastStart;
  }

  get isComing(): boolean {
    return isComing(this.state);
  }

  get isOver(): boolean {
    return this.state === 'ended' || this.finished;
  }

  isCurrent({ call }: Status): boolean {
    return call >= this.#turn;
  }

  expect(): void {
    if (!this.expecting) this.recipientChanged();
    this.expecting = true;
  }

  askedToStart(call: Call, mode: Mode | undefined): void {
    this.#turn = call;
    this.state = 'starting';
    this.owesOutcome = true;
    this.askedMode = mode;
    this.expect();
  }

  askedToEnd(call: Call, state: 'stopping' | 'closed'): void {
    this.#turn = this.#lastStop = call;
    this.#enter(this.state === 'ended' && state === 'stopping' ? 'ended' : state);
  }

  started(): Promise<PtyStarted> {
    return this.#promise((waiter) => {
      if (this.state === 'closed') waiter.reject(closedError('session'));
      else if (this.state === 'running' && this.lastStart) waiter.resolve({ ...this.lastStart });
      else this.#starts.push(waiter);
    });
  }

  ended(): Promise<PtyExit> {
    return this.#promise((waiter) => (this.isOver ? this.#tellEnding(waiter) : this.#ends.push(waiter)));
  }

  join({ lastStart, lastExit, failure }: Joined): void {
    this.lastStart = lastStart;
    this.lastExit = lastExit;
    this.#failure = failure;
  }

  follow(status: Status, event?: SessionEvent): void {
    if (this.isCurrent(status) && this.state !== 'closed') this.#enter(status.state);
    if (isComing(status.state)) this.owesOutcome = true;
    else if (status.state !== 'closed' || event?.type === 'pty-failed')
      this.owesOutcome = !this.isCurrent(status) && this.expecting;
    // Copies, both ways: the app may edit what it is given.
    if (event?.type === 'pty-started') [this.lastStart, this.#failure] = [{ ...event }, null];
    if (event?.type === 'pty-exit') this.lastExit = copyExit(event);
    if (event?.type === 'pty-failed') this.#failure = { ...event.error };
    if (event?.type === 'session-closed') [this.state, this.finished] = ['closed', true];

    if (this.#starts.length > 0)
      this.#starts = this.#starts.filter((waiter) => !this.#tellStart(waiter, status, event));
    if (this.#ends.length > 0 && (this.finished || status.state === 'ended')) {
      const due = (waiter: Waiter<PtyExit>): boolean => this.finished || waiter.turn <= status.call;
      for (const waiter of this.#ends.filter(due)) this.#tellEnding(waiter);
      this.#ends = this.#ends.filter((waiter) => !due(waiter));
    }
  }

  #enter(state: SessionState): void {
    if (state === 'running' && this.state !== 'running' && !this.expecting) this.recipientChanged();
    this.state = state;
    if (!this.isComing) [this.expecting, this.askedMode] = [false, undefined];
  }

  /** True if the waiter has its answer. */
  #tellStart(waiter: Waiter<PtyStarted>, { call, state }: Status, event?: SessionEvent): boolean {
    const seen = waiter.turn <= call;
    waiter.hasStart ||= seen && isComing(state);
    // A stopped start ends in either event, possibly after the call that asks for another start.
    const stopped = waiter.turn < this.#lastStop || (seen && waiter.hasStart && !isComing(state));
    if (this.lastStart && seen && (state === 'running' || (stopped && event?.type === 'pty-started'))) {
      waiter.resolve({ ...this.lastStart });
    } else if (event?.type === 'pty-failed' && (isCancellation(event.error) ? stopped : seen)) {
      waiter.reject(toError(event.error));
    } else if (this.finished) {
      waiter.reject(closedError('session'));
    } else {
      return false;
    }
    return true;
  }

  #tellEnding(waiter: Waiter<PtyExit>): void {
    const failure = this.#failure;
    if (this.lastExit && (!failure || isCancellation(failure))) waiter.resolve(copyExit(this.lastExit));
    else waiter.reject(failure ? toError(failure) : closedError('session'));
  }

  #promise<T>(wait: (waiter: Waiter<T>) => void): Promise<T> {
    const since = { turn: this.#turn, hasStart: this.isComing };
    const promise = new Promise<T>((resolve, reject) => wait({ ...since, resolve, reject }));
    // The events tell the same story, so a caller is free to ignore the promise.
    promise.catch(() => {});
    return promise;
  }
}

export function copyExit(exit: PtyExit): PtyExit {
  return { ...exit, survivors: [...exit.survivors] };
}

function isComing(state: SessionState): boolean {
  return state === 'starting' || state === 'waiting';
}

function isCancellation({ code }: Failure): boolean {
  return code === 'ABORT_ERR';
}
