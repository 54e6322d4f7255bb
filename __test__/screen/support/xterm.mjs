// The oracle: xterm.js, and a description of everything in it that a user or a program could notice.
import { StringDecoder } from 'node:string_decoder';
import unicode11 from '@xterm/addon-unicode11';
import headless from '@xterm/headless';

const FLAGS = [
  'isBold',
  'isDim',
  'isItalic',
  'isUnderline',
  'isBlink',
  'isInverse',
  'isInvisible',
  'isStrikethrough',
  'isOverline',
  'isProtected',
];

export class Xterm {
  /** What it has sent back to the program. */
  answers = '';
  bells = 0;
  title = '';
  // xterm.js's own decoder loses a character that is split after a byte 0x80.
  #decoder = new StringDecoder();
  #uris = new Map();

  constructor({ cols, rows, scrollback = 1000 }) {
    this.terminal = new headless.Terminal({ cols, rows, scrollback, allowProposedApi: true, logLevel: 'off' });
    this.terminal.loadAddon(new unicode11.Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.terminal.onData((answer) => (this.answers += answer));
    this.terminal.onBell(() => this.bells++);
    this.terminal.onTitleChange((title) => (this.title = title));
    this.#rememberLinks();
  }

  /** Takes bytes, or a new size. The public `write` would cost a timer each time. */
  play(...steps) {
    for (const step of steps) {
      if (step.cols) this.terminal.resize(step.cols, step.rows);
      else this.terminal._core._inputHandler.parse(this.#decoder.write(step));
    }
    return this;
  }

  /** The rows on show, as `session.text()` should give them. */
  text() {
    const buffer = this.terminal.buffer.active;
    const row = (_, y) => buffer.getLine(buffer.baseY + y).translateToString(true, 0, this.terminal.cols);
    return Array.from({ length: this.terminal.rows }, row).join('\n').replace(/ +$/gm, '').replace(/\n+$/, '');
  }

  /** A line for each fact and for each row. */
  describe() {
    const { buffer, modes, _core: core } = this.terminal;
    const { isCursorHidden, decPrivateModes } = core.coreService;
    return [
      `${buffer.active.type} screen, cursor at ${buffer.active.cursorX},${buffer.active.cursorY}`,
      `region ${core.buffer.scrollTop} to ${core.buffer.scrollBottom}`,
      `modes ${JSON.stringify(modes)}, mouse encoding ${core.coreMouseService.activeEncoding}`,
      `cursor ${isCursorHidden ? 'hidden' : 'shown'}, ${decPrivateModes.cursorStyle}, ${decPrivateModes.cursorBlink}`,
      `title ${this.title}`,
      ...this.#describeRows(buffer.normal, 0),
      // After a resize, xterm.js can keep rows above its alternate screen, which is meant to have none.
      ...this.#describeRows(buffer.alternate, buffer.alternate.baseY),
    ];
  }

  #describeRows(buffer, first) {
    const cell = buffer.getNullCell();
    const rows = [];
    for (let y = first; y < buffer.length; y++) {
      const line = buffer.getLine(y);
      let text = `${buffer.type} ${y - first}${line.isWrapped ? ' wrapped' : ''}: `;
      let previous = '';
      for (let x = 0; x < this.terminal.cols; x++) {
        const style = this.#describeStyle(line.getCell(x, cell));
        if (style !== previous) text += `<${style}>`;
        previous = style;
        text += cell.getChars() ? cell.getChars() + ['⁰', '', '²'][cell.getWidth()] : '∅';
      }
      rows.push(text);
    }
    return rows;
  }

  #describeStyle(cell) {
    if (cell.isAttributeDefault()) return '';
    const parts = [
      `${cell.getFgColorMode() >> 24}/${cell.getFgColor()}`,
      `${cell.getBgColorMode() >> 24}/${cell.getBgColor()}`,
    ];
    parts.push(...FLAGS.filter((flag) => cell[flag]()));
    const linkId = cell.hasExtendedAttrs() && cell.extended.urlId;
    if (linkId) parts.push(`link ${this.#uris.get(linkId)}`);
    if (cell.isUnderline())
      parts.push((cell.hasExtendedAttrs() && cell.extended.underlineStyle) || 1, cell.getUnderlineColor());
    return parts.join(' ').replace(/^0\/-1 0\/-1$/, '');
  }

  /** xterm.js forgets a link when the row where it began is erased, even if the link's text is elsewhere. */
  #rememberLinks() {
    const links = this.terminal._core._oscLinkService;
    const register = links.registerLink.bind(links);
    links.registerLink = (link) => {
      const id = register(link);
      this.#uris.set(id, link.uri);
      return id;
    };
  }
}

/** The first thing in which two descriptions differ, or undefined. */
export function difference(actual, expected) {
  const index = expected.findIndex((line, index) => line !== actual[index]);
  if (index >= 0) return `expected ${expected[index]}\n but got ${actual[index]}`;
  return actual.length > expected.length ? `unexpected ${actual[expected.length]}` : undefined;
}
