import { isRegExp } from 'node:util/types';

import { expectObject, outOfRange, wrongType } from '../errors.js';
import type { WaitOptions } from '../types/session.js';
import type { Port } from './port.js';

const LONGEST_TIMEOUT = 2 ** 31 - 1;

export function waitFor(
  port: Port,
  coming: boolean,
  wanted: string | RegExp,
  given: WaitOptions = {},
): Promise<string> {
  if (typeof wanted !== 'string' && !isRegExp(wanted)) throw wrongType('pattern', 'a string or a RegExp');
  expectObject('options', given);
  const { timeoutMs = 30_000, signal, ...options } = given;
  if (typeof timeoutMs !== 'number') throw wrongType('options.timeoutMs', 'a number');
  if (!(timeoutMs >= 0)) throw outOfRange('options.timeoutMs', 'it must be 0 or more');
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw wrongType('options.signal', 'an AbortSignal');

  const [pattern, flags] = typeof wanted === 'string' ? [wanted] : [wanted.source, wanted.flags];
  if (signal?.aborted) return Promise.reject(signal.reason);
  const wait = port.send({ waitFor: { pattern, flags, options, coming } });

  // Rust rejects the wait, so that its error can show the screen.
  const giveUp = (code: string, what: string): void => {
    const message = `${what} waiting for ${typeof wanted === 'string' ? JSON.stringify(wanted) : wanted}`;
    port.send({ giveUp: { wait, failure: { code, message } } });
  };
  const abort = (): void => giveUp('ABORT_ERR', 'Gave up');
  const timer = setTimeout(
    giveUp,
    Math.min(timeoutMs, LONGEST_TIMEOUT),
    'ETIMEDOUT',
    `Timed out after ${timeoutMs} ms`,
  );
  signal?.addEventListener('abort', abort);
  return port
    .reply<string>(wait)
    .catch((error: unknown) => Promise.reject(signal?.aborted ? signal.reason : error))
    .finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    });
}
