// A message is JSON text. One with `data` is binary: the JSON's length in four bytes, the JSON, then `data`.
import { Close, type Notice, type Request } from './messages.js';

export type Frame = string | Uint8Array<ArrayBuffer>;

const LENGTH_BYTES = 4;
const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { fatal: true });

/** The other side broke the protocol, which ends the link with `closeCode`. */
export class ProtocolError extends Error {
  constructor(
    message: string,
    readonly closeCode: number = Close.malformed,
  ) {
    super(message);
  }
}

export function encode(message: Request | Notice): Frame {
  if (!('data' in message)) return JSON.stringify(message);
  const header = encoder.encode(JSON.stringify({ ...message, data: undefined }));
  // A buffer of its own: a port would clone all of the pool or batch that `data` is a slice of.
  const frame = new Uint8Array(LENGTH_BYTES + header.length + message.data.length);
  new DataView(frame.buffer).setUint32(0, header.length);
  frame.set(header, LENGTH_BYTES);
  frame.set(message.data, LENGTH_BYTES + header.length);
  return frame;
}

/** The fields of a frame, unchecked. Throws `ProtocolError` at anything that is no frame. */
export function decode(frame: unknown, limits = { header: Infinity, data: Infinity }): Record<string, unknown> {
  if (typeof frame === 'string') {
    checkLength(frame.length, limits.header);
    return parseObject(frame);
  }
  if (!(frame instanceof Uint8Array) || frame.length < LENGTH_BYTES) throw new ProtocolError('not a message');
  const headerLength = new DataView(frame.buffer, frame.byteOffset).getUint32(0);
  const dataStart = LENGTH_BYTES + headerLength;
  if (dataStart > frame.length) throw new ProtocolError('message cut short');
  checkLength(headerLength, limits.header);
  checkLength(frame.length - dataStart, limits.data);
  const fields = parseObject(frame.subarray(LENGTH_BYTES, dataStart));
  fields.data = frame.subarray(dataStart);
  return fields;
}

function checkLength(length: number, limit: number): void {
  if (length > limit) throw new ProtocolError('message too large', Close.oversized);
}

function parseObject(json: string | Uint8Array): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(typeof json === 'string' ? json : decoder.decode(json));
  } catch {
    throw new ProtocolError('message is not JSON');
  }
  if (typeof value !== 'object' || value === null) throw new ProtocolError('message is not an object');
  return value as Record<string, unknown>;
}
