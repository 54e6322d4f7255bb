import type { Failure } from '../wire/messages.js';

/** What the other side learns of an error: no stack. */
export function toFailure(error: unknown): Failure {
  const { name = 'Error', code = 'ERR_FAILED', message = error } = Object(error) as Partial<Failure>;
  return { name: String(name), code: String(code), message: String(message) };
}

/** A fault in the app's own callbacks goes to its log; the other side is told only that there was one. */
export function reportFault(error: unknown): void {
  const detail = error instanceof Error ? error.stack : String(error);
  process.emitWarning('ptyvisor/serve ended a connection after an error', { code: 'PTYVISOR_SERVE_FAULT', detail });
}
