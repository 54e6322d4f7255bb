import { nextTick } from 'node:process';

import type { Interest } from '../protocol.js';
import type { Mirror } from './mirror.js';
import type { Port } from './port.js';

/** Keeps Rust told whether output is wanted: what nobody takes is never sent to JavaScript. */
export class OutputInterest {
  #told: Interest = 'none';

  constructor(
    private readonly port: Port,
    private readonly mirror: Mirror,
    private readonly wanted: () => Interest,
  ) {}

  update(): void {
    const wanted = this.wanted();
    // One listener may be about to replace another.
    if (wanted === 'none' && this.#told !== 'none') this.#putOff();
    else this.#tell(wanted);
  }

  /** Before a call that may cause output: a listener added after it, in the same turn, must not lose the race. */
  expectOutput(): void {
    if (this.#told === 'none' && this.mirror.state === 'running') this.#putOff();
  }

  /** Rust has a new session under this id, which has been told nothing. */
  forget(): void {
    this.#told = 'none';
  }

  #putOff(): void {
    if (this.#told === 'undecided') return;
    this.#tell('undecided');
    // A tick that a microtask asks for runs after all the microtasks, so after whatever awaits the caller.
    queueMicrotask(() => nextTick(() => this.#tell(this.wanted())));
  }

  #tell(interest: Interest): void {
    if (interest === this.#told) return;
    if (this.mirror.state !== 'closed') this.port.send({ listen: { interest } });
    else if (this.mirror.alive) this.port.sendToProcess({ listen: { interest, epoch: this.mirror.alive.epoch } });
    else return;
    this.#told = interest;
  }
}
