import type { Terminal } from '@xterm/xterm';
import type { RemoteEvent, Size } from '../../wire/messages.js';
import { expectArgument, expectOptions } from '../../wire/values.js';
import { callListener } from '../listeners.js';
import type { RemoteSession, SessionStatus } from '../session.js';
import { appendElement } from './dom.js';
import { explain, type Explanation, type Situation } from './explain.js';
import { Overlay } from './overlay.js';
import { Pane, type PaneOwner } from './pane.js';
import { Sizing } from './sizing.js';
import { Stage } from './stage.js';
import { colorsOf } from './theme.js';

export interface View {
  /** The terminal on show; another object after each swap. */
  readonly terminal: Terminal | null;
  /** The epoch on show; 0 before the first. */
  readonly epoch: number;
  /** Focuses the terminal, the one on its way, or the overlay's button. */
  focus(): void;
  /** What the overlay's button does: a fresh start at this view's size, which gets the text typed from now on. */
  restart(): void;
  dispose(): void;
}

export interface MountOptions {
  /** A new terminal that has not been opened, once for each epoch. */
  createTerminal: () => Terminal;
  /** The "Start new session" overlay on an ended session. Default: true. */
  overlay?: boolean;
  /** Called whenever a terminal comes on show, the first included. */
  onSwap?: (view: View) => void;
  /** Called whenever what the overlay says changes, also with `overlay: false`. Null: a process is on show. */
  onExplain?: (explanation: Explanation | null) => void;
}

/** Shows a session in `element`, fitted to it, and swaps the terminal on every new epoch. */
export function mountTerminal(session: RemoteSession, element: HTMLElement, options: MountOptions): View {
  expectArgument(typeof session?.watch === 'function', 'session', 'what client.session(id) returns');
  expectArgument(element?.nodeType === Node.ELEMENT_NODE, 'element', 'an HTMLElement');
  expectOptions(options, 'options', ['createTerminal', 'overlay', 'onSwap', 'onExplain']);
  const { createTerminal, overlay = true, onSwap = () => {}, onExplain = () => {} } = options;
  expectArgument(typeof createTerminal === 'function', 'options.createTerminal', 'a function');
  expectArgument(typeof overlay === 'boolean', 'options.overlay', 'a boolean');
  expectArgument(typeof onSwap === 'function', 'options.onSwap', 'a function');
  expectArgument(typeof onExplain === 'function', 'options.onExplain', 'a function');
  return new MountedView(session, element, { createTerminal, overlay, onSwap, onExplain });
}

const ROOT = 'position: relative; width: 100%; height: 100%; overflow: hidden; outline: none; isolation: isolate';

class MountedView implements View {
  readonly #session: RemoteSession;
  readonly #root: HTMLElement;
  readonly #stage: Stage;
  readonly #overlay: Overlay | undefined;
  readonly #sizing = new Sizing(
    () => this.#stage.newest.measure(),
    (size) => this.#resize(size),
  );
  readonly #cleanups: (() => void)[] = [];
  readonly #onExplain: (explanation: Explanation | null) => void;
  #explained: string | undefined;
  #status: SessionStatus | undefined;
  #ending: Situation['ending'] = null;
  /** Whether a snapshot of the present session has come over the present link. */
  #isJoined = false;
  /** The start that `restart` asked for, until a new terminal is on show. It has an epoch once it runs. */
  #asked: { epoch?: number } | undefined;

  constructor(session: RemoteSession, element: HTMLElement, options: Required<MountOptions>) {
    this.#session = session;
    this.#onExplain = options.onExplain;
    const root = (this.#root = appendElement(element, 'div', 'ptyvisor', ROOT));
    // Holds the focus while there is no terminal to hold it.
    root.tabIndex = -1;
    const actions = { start: () => this.restart(), refocus: () => this.#focusTerminal() };
    this.#overlay = options.overlay ? new Overlay(root, actions) : undefined;

    const owner: PaneOwner = {
      input: (pane, data, byUser) => this.#input(pane, data, byUser),
      rendered: (pane) => this.#stage.rendered(pane),
      fontChanged: () => this.#sizing.claim(),
    };
    const createPane = (): Pane => {
      const terminal = options.createTerminal();
      const isNew = typeof terminal?.open === 'function' && !terminal.element;
      expectArgument(isNew, 'options.createTerminal', 'a function that returns a new Terminal, not yet opened');
      return new Pane(terminal, root, owner);
    };
    try {
      this.#stage = new Stage(root, createPane, () => {
        this.#asked = undefined;
        this.#explain();
        callListener(options.onSwap, this);
      });
      this.#claim();
      this.#cleanups.push(session.attach((event) => this.#handle(event)));
    } catch (error) {
      root.remove();
      throw error;
    }
    this.#cleanups.push(session.watch((status) => this.#statusChanged(status)));
    this.#listen();
  }

  get terminal(): Terminal | null {
    return this.#stage.shown?.terminal ?? null;
  }

  get epoch(): number {
    return this.#stage.shown?.epoch ?? 0;
  }

  focus(): void {
    if (this.#overlay?.button) this.#overlay.button.focus();
    else this.#focusTerminal();
  }

  restart(): void {
    this.#claim();
    const asked: { epoch?: number } = (this.#asked = {});
    this.#session.restart().then(
      ({ epoch }) => (asked.epoch = epoch),
      ({ code, message }) => {
        if (this.#asked === asked) this.#asked = undefined;
        // A start that fails is an event as well; a refusal is not.
        if (this.#status?.state !== 'closed' || code === 'ERR_DISCONNECTED') return;
        this.#show({ kind: 'failed', title: 'Failed to start', detail: message, canStart: true });
      },
    );
  }

  dispose(): void {
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
    this.#stage.dispose();
    this.#root.remove();
  }

  #listen(): void {
    const resizes = new ResizeObserver(() => this.#sizing.claim());
    resizes.observe(this.#root);
    const listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    this.#cleanups.push(
      () => resizes.disconnect(),
      () => listening.abort(),
    );

    this.#root.addEventListener('pointerdown', () => this.#sizing.used(), options);
    this.#root.addEventListener(
      'focusin',
      ({ relatedTarget }) => {
        // Focus that a swap or the overlay moves within the view is not the user's doing.
        if (!this.#root.contains(relatedTarget as Node | null)) this.#claim();
      },
      options,
    );
    this.#root.addEventListener(
      'keydown',
      (event) => {
        // The terminal keeps Tab to itself, which would leave the button out of a keyboard's reach.
        const button = this.#overlay?.button;
        if (!button || event.target === button || !['Tab', 'Enter'].includes(event.key)) return;
        event.stopPropagation();
        if (event.shiftKey) return;
        event.preventDefault();
        button.focus();
      },
      options,
    );
    this.#root.addEventListener('paste', (event) => this.#paste(event), options);
  }

  #handle(event: RemoteEvent): Promise<void> | undefined {
    const pane = this.#stage.newest;
    let parsed: Promise<void> | undefined;
    switch (event.type) {
      case 'pty-data':
        return event.epoch === pane.epoch ? pane.write(event.data) : undefined;
      case 'pty-resize':
        this.#sizing.heard(event);
        return event.epoch === pane.epoch ? pane.resize(event) : undefined;
      case 'pty-snapshot':
        parsed = this.#drawSnapshot(event);
        break;
      case 'pty-started':
        this.#ending = null;
        break;
      case 'pty-exit':
      case 'pty-failed':
        this.#ending = event;
        break;
      case 'session-closed':
        this.#ending = null;
        this.#isJoined = false;
        break;
      default:
        return undefined;
    }
    // No output is coming, so there is none to wait for.
    const ending = this.#ending;
    if (ending && (ending.type === 'pty-failed' || ending.next !== 'start')) this.#stage.hurry();
    this.#explain();
    return parsed;
  }

  #drawSnapshot(snapshot: Extract<RemoteEvent, { type: 'pty-snapshot' }>): Promise<void> | undefined {
    // A session that was opened or reached anew may never have heard this view's size.
    const reclaims = !this.#isJoined && this.#sizing.isOwner;
    this.#isJoined = true;
    this.#ending = snapshot.ending;
    this.#sizing.heard(snapshot);
    const parsed = snapshot.epoch === 0 ? undefined : this.#stage.draw(snapshot);
    if (reclaims) this.#claim();
    return parsed;
  }

  #statusChanged(status: SessionStatus): void {
    this.#status = status;
    if (status.phase !== 'up') this.#isJoined = false;
    // A view that may not resize has to scroll to see a larger screen.
    this.#root.style.overflow = status.access === 'read' ? 'auto' : 'hidden';
    this.#explain();
  }

  #explain(): void {
    if (!this.#status) return;
    const { isSwapping } = this.#stage;
    this.#show(explain({ ...this.#status, ending: this.#ending, isSwapping, isViewable: this.#isJoined }));
  }

  #show(explanation: Explanation | undefined): void {
    const before = this.#explained;
    this.#explained = JSON.stringify(explanation);
    if (this.#explained === before) return;
    this.#overlay?.show(explanation);
    // Never inside `mountTerminal`, whose caller does not have the view yet.
    queueMicrotask(() => this.#cleanups.length > 0 && this.#onExplain(explanation ?? null));
  }

  #claim(): void {
    this.#sizing.claim();
    this.#session.setColors(colorsOf(this.#stage.newest.terminal));
  }

  #resize(size: Size): void {
    this.#session.resize(size.cols, size.rows);
    // With no process there is no output to keep in step with, and no `pty-resize` to wait for.
    if (this.#ending || this.#status?.state === 'closed') void this.#stage.newest.resize(size);
  }

  #input(pane: Pane, data: string | Uint8Array, byUser: boolean): void {
    if (byUser) {
      this.#sizing.used();
      this.#stage.hurry();
    }
    // Reports and special keys follow the modes of the old terminal, which mean nothing to the new process.
    const isText = typeof data === 'string' && !data.startsWith('\x1b');
    this.#session.write(data, isText ? this.#recipient(pane) : { epoch: pane.epoch });
  }

  /** Text from after `restart` is meant for the process that it starts, though the old one is on show. */
  #recipient(pane: Pane): { epoch?: number } {
    return { epoch: (this.#asked ?? pane).epoch };
  }

  /** The session pastes, not xterm.js, which would let the text end its own paste with a marker. */
  #paste(event: ClipboardEvent): void {
    const pane = this.#stage.shown;
    const text = event.clipboardData?.getData('text/plain');
    if (!pane || !text || event.target !== pane.terminal.textarea || pane.terminal.options.disableStdin) return;
    event.preventDefault();
    event.stopPropagation();
    this.#sizing.used();
    pane.terminal.scrollToBottom();
    this.#session.paste(text, this.#recipient(pane)).catch((error) => console.warn('ptyvisor: not pasted:', error));
  }

  #focusTerminal(): void {
    if (this.terminal) this.terminal.focus();
    else this.#root.focus({ preventScroll: true });
  }
}
