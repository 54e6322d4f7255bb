import type { Size } from '../../wire/messages.js';
import { hasArea, holdsFocus } from './dom.js';
import type { Pane } from './pane.js';

/** How long the old screen stays up for a new process that has printed nothing yet. */
const FIRST_OUTPUT_MS = 2000;

/** The terminal on show, and the one being drawn out of sight to replace it. */
export class Stage {
  shown: Pane | undefined;
  #coming: Pane | undefined;
  #waitsForOutput = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly root: HTMLElement,
    private readonly createPane: () => Pane,
    private readonly swapped: () => void,
  ) {
    // Made before any snapshot, so that the size and colours are known before the first process starts.
    this.#coming = createPane();
  }

  get newest(): Pane {
    return (this.#coming ?? this.shown) as Pane;
  }

  get isSwapping(): boolean {
    return !!this.shown && !!this.#coming;
  }

  async draw(snapshot: Size & { epoch: number; data: Uint8Array }): Promise<void> {
    if (snapshot.epoch === this.newest.epoch) return this.newest.draw(snapshot);
    if (this.newest.epoch !== 0) {
      const pane = this.createPane();
      this.#coming?.dispose();
      this.#coming = pane;
    }
    const pane = this.newest;
    this.#waitsForOutput = !!this.shown && !this.shown.isBlank;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.hurry(), FIRST_OUTPUT_MS);
    await pane.draw(snapshot);
    if (!this.#isPainted) this.#swap(pane);
  }

  rendered(pane: Pane): void {
    if (pane === this.#coming && !(this.#waitsForOutput && pane.isBlank)) this.#swap(pane);
  }

  /** Stops waiting for output: shows the coming terminal as it is. */
  hurry(): void {
    const pane = this.#coming;
    if (!pane || pane.epoch === 0) return;
    void pane.write('', () => {
      pane.repaint();
      // xterm.js asked for its frame first. It draws nothing off screen, so its word cannot be waited for.
      if (this.#isPainted) this.root.ownerDocument.defaultView?.requestAnimationFrame(() => this.#swap(pane));
      else this.#swap(pane);
    });
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#coming?.dispose();
    this.shown?.dispose();
    this.#coming = this.shown = undefined;
  }

  get #isPainted(): boolean {
    return !this.root.ownerDocument.hidden && hasArea(this.root);
  }

  #swap(pane: Pane): void {
    if (pane !== this.#coming || pane.epoch === 0) return;
    const old = this.shown;
    clearTimeout(this.#timer);
    this.shown = pane;
    this.#coming = undefined;
    pane.show();
    if (holdsFocus(this.root)) pane.terminal.focus();
    old?.dispose();
    this.swapped();
  }
}
