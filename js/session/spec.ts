import { expectFunction, expectObject, wrongType, wrongValue } from '../errors.js';
import type { SessionSpec } from '../types/spec.js';

/** The parts of a spec that cannot cross to Rust. */
export type Hooks = Pick<SessionSpec, 'launch' | 'backend'>;

export function splitSpec(spec: SessionSpec): { hooks: Hooks; data: Record<string, unknown> & { metadata?: string } } {
  expectObject('spec', spec);
  const { launch, backend, metadata, ...data } = spec;
  if (launch !== undefined) expectFunction('spec.launch', launch);
  if (backend !== undefined) expectFunction('spec.backend', backend);
  if (backend && (spec.ssh || spec.tmux)) throw wrongValue('spec.backend', 'cannot be combined with ssh or tmux');
  return {
    hooks: { launch, backend },
    data: { ...data, backend: backend && true, metadata: metadata === undefined ? undefined : toJson(metadata) },
  };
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
