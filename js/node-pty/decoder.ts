import { isAscii, isUtf8, transcode } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';

/** Below this, one call to V8's own decoder is the quickest. */
const LARGE = 1024;

/** Turns output into text, even when a chunk ends inside a character. */
export class Decoder {
  readonly #decoder: StringDecoder;
  readonly #isUtf8: boolean;
  /** The last chunk may have ended inside a character. */
  #unsure = false;

  constructor(encoding: BufferEncoding) {
    this.#decoder = new StringDecoder(encoding);
    this.#isUtf8 = namesUtf8(encoding);
  }

  /** Nearly every chunk is whole and valid, and Node's vectorised conversions do those in a third of the time. */
  write(chunk: Buffer): string {
    if (this.#isUtf8 && !this.#unsure && chunk.length >= LARGE) {
      if (isAscii(chunk)) return chunk.toString('latin1');
      if (transcode && isUtf8(chunk)) return transcode(chunk, 'utf8', 'utf16le').toString('utf16le');
    }
    this.#unsure = chunk[chunk.length - 1] > 0x7f;
    return this.#decoder.write(chunk);
  }

  end(): string {
    return this.#decoder.end();
  }
}

export function namesUtf8(encoding: string | null): boolean {
  return /^utf-?8$/i.test(encoding ?? '');
}
