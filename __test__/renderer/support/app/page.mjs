// The page of the view tests. `rig` mounts terminals and keeps count of what they do.
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { connect, mountTerminal } from 'ptyvisor/renderer';

const port = new Promise((resolve) => addEventListener('message', ({ ports }) => ports[0] && resolve(ports[0])));

/** What a person sees in `element`: the drawn rows of the terminals that are not hidden. */
function drawnIn(element) {
  const layers = [...element.querySelectorAll('.ptyvisor-terminal')].filter(({ style }) => style.opacity !== '0');
  const rows = layers.flatMap((layer) => [...layer.querySelectorAll('.xterm-rows > div')]);
  const lines = rows.map(({ textContent }) => textContent.replaceAll('\u00a0', ' ').trimEnd());
  return lines.join('\n').trimEnd();
}

class Mounted {
  /** The epoch of each swap. */
  swaps = [];
  made = 0;
  disposed = 0;
  /** How many frames showed nothing, since the view first showed something. */
  blanks = 0;
  #terminals = [];

  constructor(session, { width = 720, height = 360, hidden = false, theme, ...options }) {
    this.element = document.body.appendChild(document.createElement('div'));
    this.element.style.cssText = `width: ${width}px; height: ${height}px`;
    this.element.hidden = hidden;
    this.#countBlanks();
    this.view = mountTerminal(session, this.element, {
      createTerminal: () => this.#count(new Terminal({ theme })),
      onSwap: ({ epoch }) => this.swaps.push(epoch),
      ...options,
    });
  }

  /** A ResizeObserver is called after a frame's last animation callback, so it sees what is about to be painted. */
  #countBlanks() {
    let hasDrawn = false;
    const frames = new ResizeObserver(() => {
      frames.disconnect();
      if (this.drawn) hasDrawn = true;
      else if (hasDrawn) this.blanks += 1;
    });
    const changes = { subtree: true, childList: true, characterData: true, attributes: true };
    new MutationObserver(() => frames.observe(document.body)).observe(this.element, changes);
  }

  #count(terminal) {
    this.made += 1;
    this.#terminals.push(new WeakRef(terminal));
    terminal.loadAddon({ activate() {}, dispose: () => (this.disposed += 1) });
    return terminal;
  }

  get drawn() {
    return drawnIn(this.element);
  }

  /** Scrollback and screen. */
  get text() {
    const { active } = this.view.terminal.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString(true)).join('\n');
  }

  get scrolledBack() {
    const { baseY, viewportY } = this.view.terminal.buffer.active;
    return baseY - viewportY;
  }

  get size() {
    return { cols: this.view.terminal.cols, rows: this.view.terminal.rows };
  }

  get hasFocus() {
    return document.activeElement === this.view.terminal.textarea;
  }

  get uncollected() {
    return this.#terminals.filter((terminal) => terminal.deref()).length;
  }
}

globalThis.rig = {
  port,
  views: [],
  /** Over this URL, or else over the port that the preload script hands in. */
  async connect(url) {
    this.client = connect(url ?? (await port));
  },
  mount(id, options = {}) {
    this.views.push(new Mounted(this.client.session(id), options));
  },
};
