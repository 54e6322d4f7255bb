import { inspect } from 'node:util';

import type { BackendOrder, Command, Failure, Prepare, Size } from '../protocol.js';
import type { CustomPty, Launch, Start } from '../types/spec.js';
import { refuseBlanks } from './blanks.js';
import { CustomTerminal, discard, expectCustomPty } from './custom.js';
import type { Port } from './port.js';
import { type Hooks, surroundings } from './spec.js';

interface Attempt {
  number: number;
  hooks: Hooks;
  details: Start;
  controller: AbortController;
  terminal?: CustomTerminal;
}

/** Does JavaScript's part of each start: the environment, and the spec's `launch` and `backend`. */
export class Starter {
  hooks: Hooks = {};
  #latest = 0;
  /** The latest start, if it involves the app's functions. */
  #attempt: Attempt | undefined;
  #started = false;

  constructor(private readonly port: Port) {}

  prepare({ start, mode, cause }: Prepare, size: Size, previousExit: Start['previousExit']): void {
    if (start === this.#latest) return;
    const { hooks } = this;
    [this.#latest, this.#attempt, this.#started] = [start, undefined, false];
    if (hooks.launch || hooks.backend) {
      const controller = new AbortController();
      const details = { id: this.port.id, mode, cause, ...size, previousExit, signal: controller.signal };
      this.#attempt = { number: start, hooks, details, controller };
      if (hooks.launch) return void this.#askLauncher(start, hooks.launch, details);
    }
    // `open` and `restart` have sent the surroundings as they were at the call.
    this.port.send({ prepared: { start, host: cause === 'replace' ? surroundings() : undefined } });
  }

  /** Without a number, whichever start is in flight. */
  cancel(start = this.#latest): void {
    if (start !== this.#latest || this.#started) return;
    this.#attempt?.controller.abort();
    this.#attempt?.terminal?.obey({ type: 'kill' });
  }

  /** The start has given a process, so its signal never fires. */
  started(): void {
    this.#started = true;
  }

  obey(start: number, order: BackendOrder, size: Size): void {
    const attempt = this.#attempt;
    if (attempt?.number !== start) return;
    if (order.type === 'open') void this.#askBackend(attempt, { ...attempt.details, ...size }, order);
    else attempt.terminal?.obey(order);
  }

  async #askLauncher(start: number, launcher: NonNullable<Hooks['launch']>, details: Start): Promise<void> {
    try {
      const launch = await launcher(details);
      refuseBlanks('launch', launch);
      this.port.send({ prepared: { start, host: surroundings(), launch } });
    } catch (error) {
      this.port.send({ prepared: { start, failure: hookFailure('launch', error) } });
    }
  }

  async #askBackend(attempt: Attempt, details: Start, order: Extract<BackendOrder, { type: 'open' }>): Promise<void> {
    const report = (report: Command): void => this.port.sendToProcess({ backend: { start: attempt.number, report } });
    let pty: CustomPty | undefined;
    try {
      details.signal.throwIfAborted();
      pty = await attempt.hooks.backend!({ ...details, launch: withoutNulls(order.launch) });
      details.signal.throwIfAborted();
      expectCustomPty(pty);
      attempt.terminal = new CustomTerminal(pty, order.graceMs, report);
    } catch (error) {
      if (pty) discard(pty);
      report({ failed: { failure: hookFailure('backend', error) } });
    }
  }
}

/** JSON has no `undefined`, which is what a `Launch` uses for a missing field and for a removed variable. */
function withoutNulls({ env, ...fields }: Record<keyof Launch, unknown>): Launch {
  const variables = Object.entries(env ?? {}).map(([name, value]) => [name, value ?? undefined]);
  const given = Object.entries(fields).filter(([, value]) => value !== null);
  return Object.fromEntries(variables.length > 0 ? [...given, ['env', Object.fromEntries(variables)]] : given);
}

function hookFailure(hook: string, error: unknown): Failure {
  const { code, message, path } = Object(error) as Record<string, unknown>;
  return {
    // That code is kept for starts that were really cancelled.
    code: typeof code === 'string' && code !== 'ABORT_ERR' ? code : `ERR_${hook.toUpperCase()}`,
    message: `The spec's ${hook} function failed: ${typeof message === 'string' ? message : inspect(error)}`,
    path: typeof path === 'string' ? path : undefined,
  };
}
