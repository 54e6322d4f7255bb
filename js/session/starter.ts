import { inspect } from 'node:util';

import { expectFunction, expectObject, wrongType } from '../errors.js';
import type { Failure, Prepare } from '../protocol.js';
import type { SessionSpec, Start } from '../types/spec.js';
import type { Port } from './port.js';

/** The parts of a spec that cannot cross to Rust. */
export type Hooks = Pick<SessionSpec, 'launch'>;

export function splitSpec(spec: SessionSpec): { hooks: Hooks; data: Record<string, unknown> & { metadata?: string } } {
  expectObject('spec', spec);
  const { launch, metadata, ...data } = spec;
  if (launch !== undefined) expectFunction('spec.launch', launch);
  return { hooks: { launch }, data: { ...data, metadata: metadata === undefined ? undefined : toJson(metadata) } };
}

function toJson(metadata: unknown): string {
  let json: string | undefined;
  try {
    json = JSON.stringify(metadata);
  } catch (cause) {
    throw Object.assign(wrongType('spec.metadata', 'JSON'), { cause });
  }
  if (json === undefined) throw wrongType('spec.metadata', 'JSON');
  return json;
}

/** What a program inherits, as of now. Only JavaScript knows it: a worker thread has a `process.env` of its own. */
export function surroundings(): { cwd: string | null; env: string } {
  const variables = process.env;
  let env = '';
  for (const name of Object.getOwnPropertyNames(variables)) {
    const value = variables[name];
    if (value !== undefined) env += `${name}=${value}\0`;
  }
  try {
    return { cwd: process.cwd(), env };
  } catch {
    return { cwd: null, env };
  }
}

/** Answers Rust's question before each start, by way of the spec's launcher if it has one. */
export class Starter {
  hooks: Hooks = {};
  #latest = 0;
  #controller: AbortController | undefined;

  constructor(private readonly port: Port) {}

  prepare({ start, mode, cause }: Prepare, details: Pick<Start, 'id' | 'cols' | 'rows' | 'previousExit'>): void {
    if (start === this.#latest) return;
    this.#latest = start;
    if (this.hooks.launch) {
      this.#controller = new AbortController();
      void this.#ask(start, this.hooks.launch, { ...details, mode, cause, signal: this.#controller.signal });
    } else {
      // `open` and `restart` have sent the surroundings as they were at the call.
      this.port.send({ prepared: { start, host: cause === 'replace' ? surroundings() : undefined } });
    }
  }

  /** Without a number, whichever start is in flight. */
  cancel(start = this.#latest): void {
    if (start === this.#latest) this.#controller?.abort();
  }

  /** The start has had its outcome, so its signal never fires. */
  settle(): void {
    this.#controller = undefined;
  }

  async #ask(start: number, launcher: NonNullable<Hooks['launch']>, details: Start): Promise<void> {
    try {
      const launch = await launcher(details);
      this.port.send({ prepared: { start, host: surroundings(), launch } });
    } catch (error) {
      this.port.send({ prepared: { start, failure: hookFailure('launch', error) } });
    }
  }
}

export function hookFailure(hook: string, error: unknown): Failure {
  const { code, message, path } = Object(error) as Record<string, unknown>;
  return {
    // That code is kept for starts that were really cancelled.
    code: typeof code === 'string' && code !== 'ABORT_ERR' ? code : `ERR_${hook.toUpperCase()}`,
    message: `The spec's ${hook} function failed: ${typeof message === 'string' ? message : inspect(error)}`,
    path: typeof path === 'string' ? path : undefined,
  };
}
