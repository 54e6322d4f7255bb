import type { Size } from '../../wire/messages.js';

const isSame = (a: Size | undefined, b: Size | undefined): boolean => a?.cols === b?.cols && a?.rows === b?.rows;

/**
 * Decides when a view asks for its own size. A terminal always has the session's size, whichever view set it,
 * and a view asks only when it is used, so two views never fight.
 */
export class Sizing {
  #fit: Size | undefined;
  /** The session's size, as last heard or asked for. */
  #session: Size | undefined;

  constructor(
    private readonly measure: () => Size | undefined,
    private readonly ask: (size: Size) => void,
  ) {}

  get isOwner(): boolean {
    return isSame(this.#fit, this.#session);
  }

  heard({ cols, rows }: Size): void {
    this.#session = { cols, rows };
  }

  /** Measures, and asks for that size unless the view is hidden. */
  claim(): void {
    this.#fit = this.measure();
    if (!this.#fit) return;
    this.#session = this.#fit;
    this.ask(this.#fit);
  }

  /** Cheap enough for every keystroke. */
  used(): void {
    if (!this.isOwner) this.claim();
  }
}
