import { FitAddon } from '@xterm/addon-fit';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import type { IDisposable, Terminal } from '@xterm/xterm';
import type { Size } from '../../wire/messages.js';
import { MAX_CELLS } from '../../wire/values.js';
import { appendElement, hasArea } from './dom.js';

/** Abandons a half-received sequence, resets the terminal, and shows the cursor, which xterm.js's reset leaves be. */
const RESET = new TextEncoder().encode('\x18\x1bc\x1b[?25h');
const FOCUS_REPORTS = ['\x1b[I', '\x1b[O'];

export interface PaneOwner {
  /** `byUser` is false for what the terminal says of its own accord. */
  input(pane: Pane, data: string | Uint8Array, byUser: boolean): void;
  rendered(pane: Pane): void;
  fontChanged(): void;
}

/** One terminal, for one epoch, on a layer that stays invisible until `show`. */
export class Pane {
  /** 0 until its first snapshot. */
  epoch = 0;
  readonly #layer: HTMLElement;
  readonly #fit = new FitAddon();
  readonly #subscriptions: IDisposable[];
  readonly #unparsed = new Set<() => void>();
  #snapshotsUnparsed = 0;
  #font: string;

  constructor(
    readonly terminal: Terminal,
    parent: HTMLElement,
    owner: PaneOwner,
  ) {
    this.#layer = appendElement(parent, 'div', 'ptyvisor-terminal', 'position: absolute; inset: 0; opacity: 0');
    this.#layer.inert = true;
    matchSessionWidths(terminal);
    terminal.loadAddon(this.#fit);
    terminal.open(this.#layer);
    this.#font = fontOf(terminal);
    this.#subscriptions = [
      terminal.onData((data) => {
        const isFocusReport = FOCUS_REPORTS.includes(data);
        // xterm.js reports at once when a snapshot turns focus reports on, which would type into the program.
        if (!isFocusReport || this.#snapshotsUnparsed === 0) owner.input(this, data, !isFocusReport);
      }),
      terminal.onBinary((data) =>
        owner.input(
          this,
          Uint8Array.from(data, (byte) => byte.charCodeAt(0)),
          true,
        ),
      ),
      terminal.onRender(() => {
        this.#layer.style.background = terminal.options.theme?.background ?? '#000';
        if (this.#snapshotsUnparsed === 0) owner.rendered(this);
        const before = this.#font;
        this.#font = fontOf(terminal);
        if (this.#font !== before) owner.fontChanged();
      }),
    ];
  }

  get isBlank(): boolean {
    const { active } = this.terminal.buffer;
    for (let row = 0; row < this.terminal.rows; row++) {
      const line = active.getLine(active.viewportY + row);
      if (line?.translateToString().trim()) return false;
    }
    return true;
  }

  /** The size that fills the layer; nothing while it is hidden. */
  measure(): Size | undefined {
    const size = hasArea(this.#layer) ? this.#fit.proposeDimensions() : undefined;
    if (!size || !Number.isFinite(size.cols + size.rows)) return undefined;
    return { cols: Math.min(size.cols, MAX_CELLS), rows: Math.min(size.rows, MAX_CELLS) };
  }

  /** Resolves once parsed, as do `draw` and `resize`: all three take effect in the order of the calls. */
  write(data: string | Uint8Array, then?: () => void): Promise<void> {
    return new Promise((resolve) => {
      this.#unparsed.add(resolve);
      this.terminal.write(data, () => {
        resolve();
        if (this.#unparsed.delete(resolve)) then?.();
      });
    });
  }

  resize({ cols, rows }: Size): Promise<void> {
    return this.write('', () => {
      const isOtherHeight = rows !== this.terminal.rows;
      this.terminal.resize(cols, rows);
      if (isOtherHeight) remeasure(this.terminal);
    });
  }

  draw(snapshot: Size & { epoch: number; data: Uint8Array }): Promise<void> {
    const { terminal } = this;
    // One write is parsed in one go, so no frame falls between the reset and the new screen.
    const data = this.epoch === 0 ? snapshot.data : concat(RESET, snapshot.data);
    const linesScrolledBack = terminal.buffer.active.baseY - terminal.buffer.active.viewportY;
    this.epoch = snapshot.epoch;
    this.#snapshotsUnparsed += 1;
    void this.resize(snapshot);
    return this.write(data, () => {
      this.#snapshotsUnparsed -= 1;
      if (linesScrolledBack > 0) terminal.scrollLines(-linesScrolledBack);
      this.repaint();
    });
  }

  repaint(): void {
    this.terminal.refresh(0, this.terminal.rows - 1);
  }

  show(): void {
    this.#layer.style.opacity = '';
    this.#layer.inert = false;
  }

  dispose(): void {
    // A disposed terminal owes no callback, and a write that never settled would stop the view's acknowledgements.
    for (const resolve of this.#unparsed) resolve();
    this.#unparsed.clear();
    for (const subscription of this.#subscriptions) subscription.dispose();
    this.terminal.dispose();
    this.#layer.remove();
  }
}

/** The session's screen counts cells by Unicode 11. With xterm.js's default, 6, text after an emoji would shift. */
function matchSessionWidths(terminal: Terminal): void {
  const { allowProposedApi = false } = terminal.options;
  terminal.options.allowProposedApi = true;
  if (terminal.unicode.activeVersion === '6') {
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = '11';
  }
  terminal.options.allowProposedApi = allowProposedApi;
}

/**
 * xterm.js keeps the old height of a terminal that is not in sight, and then takes its output for someone scrolling up,
 * so the view would stay on old lines. A change to any option makes it measure at once.
 */
function remeasure({ options }: Terminal): void {
  options.altClickMovesCursor = !options.altClickMovesCursor;
  options.altClickMovesCursor = !options.altClickMovesCursor;
}

const fontOf = ({ options }: Terminal): string =>
  [options.fontFamily, options.fontSize, options.lineHeight, options.letterSpacing, devicePixelRatio].join();

function concat(first: Uint8Array, second: Uint8Array): Uint8Array {
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}
