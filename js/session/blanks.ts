import { isMap, isPromise } from 'node:util/types';

import { wrongType } from '../errors.js';

/**
 * A Map, and a promise that lacks its `await`, have no fields. Rust would take either for an empty object, and run the
 * wrong program without a word. `launch` is a spec, or a launcher's answer.
 */
export function refuseBlanks(field: string, launch: unknown): void {
  refuseBlank(field, launch);
  if (typeof launch !== 'object' || launch === null) return;
  for (const [name, value] of Object.entries(launch)) {
    if (name === 'resume' && field === 'spec') refuseBlanks('spec.resume', value);
    else if (typeof value === 'object') refuseBlank(`${field}.${name}`, value);
  }
}

function refuseBlank(field: string, value: unknown): void {
  if (isPromise(value)) throw wrongType(field, 'a value, not a promise');
  if (isMap(value)) throw wrongType(field, 'a plain object, not a Map');
}
