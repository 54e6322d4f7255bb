// What a field may hold. The renderer throws at the call by these rules, and the server ends a link that breaks them.
import type { Colors, Size } from './messages.js';

const MAX_ID_BYTES = 1024;
export const MAX_CELLS = 2000;

const encoder = new TextEncoder();

export const isId = (id: unknown): id is string =>
  typeof id === 'string' && id !== '' && !id.includes('\0') && encoder.encode(id).length <= MAX_ID_BYTES;

export const isCount = (count: unknown): count is number => Number.isSafeInteger(count) && (count as number) >= 0;

export const isCells = (cells: unknown): boolean => isCount(cells) && cells >= 1 && cells <= MAX_CELLS;

export const isSize = (size: unknown): boolean => isCells((size as Size)?.cols) && isCells((size as Size).rows);

export const isMode = (mode: unknown): boolean => mode === 'fresh' || mode === 'resume';

const isColor = (color: unknown): boolean => typeof color === 'string' && /^#[0-9a-f]{6}$/i.test(color);

export const isColors = (colors: unknown): boolean =>
  isColor((colors as Colors)?.foreground) && isColor((colors as Colors).background);

export const codedError = (code: string, message: string, Kind: ErrorConstructor = Error): Error =>
  Object.assign(new Kind(message), { code });

/** Throws as Node does at a wrong argument. */
export function expectArgument(holds: boolean, name: string, expected: string): asserts holds {
  if (!holds) throw codedError('ERR_INVALID_ARG_TYPE', `"${name}" must be ${expected}`, TypeError);
}

export function expectInRange(holds: boolean, name: string, expected: string): void {
  if (!holds) throw codedError('ERR_OUT_OF_RANGE', `"${name}" must be ${expected}`, RangeError);
}

/** A misspelt option is refused: `readonly: true` would otherwise grant the keyboard. */
export function expectOptions(options: unknown, name: string, known: string[]): void {
  expectArgument(typeof options === 'object' && options !== null, name, 'an object');
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const message = `"${name}" has no field "${unknown}"; it takes ${known.join(', ')}`;
  throw codedError('ERR_INVALID_ARG_VALUE', message, TypeError);
}
