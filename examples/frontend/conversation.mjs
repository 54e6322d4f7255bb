import { mountTerminal } from 'ptyvisor/renderer';
import { createTerminal } from './terminal.mjs';

/** One tab and its terminal. It stays mounted while another is selected, so its session still counts as viewed. */
export class Conversation {
  /** Has an `id` once the other side has listed the session. */
  summary = { state: 'starting', epoch: 0, title: '', metadata: null };
  tab = document.querySelector('#tab').content.firstElementChild.cloneNode(true);
  #panel = document.createElement('div');
  #explanation = null;
  #view;

  constructor(session, onChange) {
    this.session = session;
    this.#panel.className = 'panel';
    this.#panel.role = 'tabpanel';
    document.querySelector('#tabs').append(this.tab);
    document.querySelector('#panels').append(this.#panel);
    this.#view = mountTerminal(session, this.#panel, {
      createTerminal,
      onExplain: (explanation) => {
        this.#explanation = explanation;
        onChange();
      },
    });
  }

  set selected(isSelected) {
    this.tab.ariaSelected = String(isSelected);
    this.#panel.hidden = !isSelected;
  }

  focus() {
    this.#view.focus();
  }

  /** This also opens an id that is not open. The view shows why, if it fails. */
  restart() {
    this.#view.restart();
  }

  /** Fills in a tab or the header. Any program can set the title, so it is only ever text. */
  describeIn(element) {
    const { id, state, epoch, title, metadata } = this.summary;
    const hasFailed = state === 'ended' && this.#explanation?.kind === 'failed';
    const isOver = state === 'ended' || state === 'closed';
    const texts = {
      name: metadata?.name ?? id ?? 'New conversation',
      title,
      state: hasFailed ? this.#explanation.title.toLowerCase() : state,
      epoch: epoch > 0 ? `epoch ${epoch}` : 'no epoch',
    };
    for (const [name, text] of Object.entries(texts)) element.querySelector(`.${name}`).textContent = text;
    if (isOver) element.dataset.tone = hasFailed ? 'failed' : 'idle';
    else element.dataset.tone = state === 'running' ? 'good' : 'busy';
  }

  remove() {
    this.#view.dispose();
    this.#panel.remove();
    this.tab.remove();
  }
}
