// Nothing from the other side is used before it has passed through here.
import { decode, ProtocolError } from '../wire/frame.js';
import { MAX_HEADER_BYTES, MAX_INPUT_BYTES, type Request } from '../wire/messages.js';
import { isColors, isCount, isId, isMode, isSize } from '../wire/values.js';

type Check = (value: unknown) => boolean;

const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const isBytes: Check = (data) => data instanceof Uint8Array;
const isTarget: Check = (target) => target === 'restarted' || isCount(target);
const isBoolean: Check = (flag) => typeof flag === 'boolean';

const FIELDS: { [R in Request as R['type']]: Record<Exclude<keyof R, 'type'>, Check> } = {
  attach: { view: isCount, id: isId },
  detach: { view: isCount },
  ack: { view: isCount, sent: isCount },
  'sessions-ack': {},
  ping: {},
  write: { id: isId, target: isTarget, data: isBytes },
  paste: { call: isCount, id: isId, target: isTarget, submit: isBoolean, data: isBytes },
  resize: { id: isId, size: isSize },
  colors: { id: isId, colors: isColors },
  restart: { call: isCount, id: isId, mode: isMode, size: optional(isSize), colors: optional(isColors) },
  stop: { call: isCount, id: isId },
  close: { call: isCount, id: isId },
};

const LIMITS = { header: MAX_HEADER_BYTES, data: MAX_INPUT_BYTES };

/** Throws `ProtocolError` at a frame that `connect` would not have sent. */
export function parseRequest(frame: unknown): Request {
  const { type, ...fields } = decode(frame, LIMITS);
  if (typeof type !== 'string' || !Object.hasOwn(FIELDS, type)) throw new ProtocolError('unknown message');
  const checks: Record<string, Check> = FIELDS[type as Request['type']];
  if (Object.keys(fields).some((name) => !Object.hasOwn(checks, name))) {
    throw new ProtocolError(`unknown field in ${type}`);
  }
  for (const [name, check] of Object.entries(checks)) {
    if (!check(fields[name])) throw new ProtocolError(`bad ${name} in ${type}`);
  }
  return { type, ...fields } as Request;
}
