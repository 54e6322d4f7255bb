import { appendElement, holdsFocus } from './dom.js';
import type { Explanation } from './explain.js';

const PANEL = `position: absolute; z-index: 20; box-sizing: border-box; max-width: min(420px, 90%); max-height: 90%;
  overflow: auto; overflow-wrap: anywhere; font: var(--ptyvisor-font, 13px/1.5 system-ui, sans-serif);
  color: var(--ptyvisor-text, #e8eaf0); background: var(--ptyvisor-surface, #1d212b);
  border: 1px solid var(--ptyvisor-border, #ffffff24); box-shadow: 0 12px 40px #0007;`;
/** In the middle, which leaves a short output's first lines and a long one's last lines readable. */
const CARD = `${PANEL} inset: 0; margin: auto; width: max-content; height: max-content; min-width: min(280px, 90%);
  padding: 22px 28px; border-radius: 12px; text-align: center`;
const PILL = `${PANEL} top: 10px; right: 18px; padding: 4px 14px; border-radius: 16px; pointer-events: none`;
const BUTTON = `margin-top: 16px; padding: 8px 18px; border: 0; border-radius: 8px; font: inherit; font-weight: 600;
  color: var(--ptyvisor-on-accent, #0d1017); background: var(--ptyvisor-accent, #8ab4ff); cursor: pointer;
  outline-offset: 2px`;

/** Most waits are over before this, and a flash of text would be worse than none. */
const BUSY_DELAY_MS = 200;
/** Keys closer together than this are someone typing on, unaware that the process has ended. */
const TYPING_GAP_MS = 700;

/** Shows an explanation above the terminal. It only ever makes text nodes: the text may come from a process. */
export class Overlay {
  #panel: HTMLElement | undefined;

  constructor(
    private readonly root: HTMLElement,
    private readonly actions: { start(): void; refocus(): void },
  ) {}

  get button(): HTMLButtonElement | undefined {
    return this.#panel?.querySelector('button') ?? undefined;
  }

  show(explanation: Explanation | undefined): void {
    if (this.#panel && holdsFocus(this.#panel)) this.actions.refocus();
    this.#panel?.remove();
    this.#panel = explanation && (explanation.kind === 'busy' ? this.#pill(explanation) : this.#card(explanation));
    if (holdsFocus(this.root)) this.button?.focus({ preventScroll: true });
  }

  #pill({ title }: Explanation): HTMLElement {
    const pill = appendElement(this.root, 'div', 'ptyvisor-status', PILL);
    pill.setAttribute('role', 'status');
    pill.textContent = title;
    pill.animate({ opacity: [0, 1] }, { delay: BUSY_DELAY_MS, duration: 120, fill: 'backwards' });
    return pill;
  }

  #card({ kind, title, detail, canStart }: Explanation): HTMLElement {
    const card = appendElement(this.root, 'div', 'ptyvisor-overlay', CARD);
    card.setAttribute('role', 'alert');
    const color = kind === 'failed' ? 'var(--ptyvisor-danger, #ff8f8f)' : 'inherit';
    appendElement(card, 'div', 'ptyvisor-title', `font-size: 1.2em; font-weight: 600; color: ${color}`).append(title);
    if (detail) appendElement(card, 'div', 'ptyvisor-detail', 'margin-top: 4px; opacity: 0.75').append(detail);
    if (canStart) this.#addButton(card);
    card.animate({ opacity: [0, 1] }, { delay: 40, duration: 100, fill: 'backwards' });
    return card;
  }

  #addButton(card: HTMLElement): void {
    const button = appendElement(card, 'button', 'ptyvisor-start', BUTTON);
    button.type = 'button';
    button.textContent = 'Start new session';
    button.addEventListener('click', () => this.actions.start());

    // A space in the middle of a sentence must not start a new session, which would wipe the screen unread.
    let typedAt = -Infinity;
    button.addEventListener('keydown', (event) => {
      const activates = event.key === ' ' || event.key === 'Enter';
      if (activates && !event.repeat && event.timeStamp - typedAt > TYPING_GAP_MS) return;
      if (activates) event.preventDefault();
      if (activates || event.key.length === 1) typedAt = event.timeStamp;
    });
  }
}
