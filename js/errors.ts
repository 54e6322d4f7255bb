import type { Failure } from './protocol.js';

export function toError({ message, ...details }: Failure): Error {
  const error = Object.assign(new Error(message), details);
  if (details.code === 'ABORT_ERR') error.name = 'AbortError';
  return error;
}

export function closedError(what: string): Error {
  return toError({ code: 'ERR_CLOSED', message: `The ${what} is closed` });
}

// Rust checks whatever crosses to it. These are for the arguments that stay in JavaScript.

export function wrongType(field: string, expected: string): TypeError {
  return Object.assign(new TypeError(`Invalid "${field}": expected ${expected}`), { code: 'ERR_INVALID_ARG_TYPE' });
}

export function wrongValue(field: string, reason: string): TypeError {
  return Object.assign(new TypeError(`Invalid "${field}": ${reason}`), { code: 'ERR_INVALID_ARG_VALUE' });
}

export function outOfRange(field: string, rule: string): RangeError {
  return Object.assign(new RangeError(`Invalid "${field}": ${rule}`), { code: 'ERR_OUT_OF_RANGE' });
}

export function expectObject(field: string, value: unknown): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw wrongType(field, 'an object');
}

export function expectFunction(field: string, value: unknown): void {
  if (typeof value !== 'function') throw wrongType(field, 'a function');
}

/** Runs an app's listener. What it throws is an uncaught exception, but does not keep later events from arriving. */
export function callListener(call: () => unknown): void {
  try {
    call();
  } catch (error) {
    process.nextTick(() => {
      throw error;
    });
  }
}
