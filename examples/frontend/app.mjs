// The front end of both examples. All that it needs is a client, over a port or a WebSocket.
import { Conversation } from './conversation.mjs';
import './style.css';

const $ = (selector) => document.querySelector(selector);

export function startApp(client) {
  const conversations = new Map();
  /** Closed here, but perhaps still in a list that was on its way. */
  const dismissed = new Set();
  let selected;
  let link;
  let hasConnected = false;

  function add(id) {
    const conversation = new Conversation(client.session(id), render);
    conversation.tab.addEventListener('click', () => select(conversation));
    conversations.set(id, conversation);
    return conversation;
  }

  function select(conversation) {
    selected = conversation;
    sessionStorage.selected = conversation?.session.id;
    render();
    conversation?.focus();
  }

  function restart(conversation) {
    select(conversation);
    conversation.restart();
  }

  function close(conversation) {
    const { session } = conversation;
    const all = [...conversations.values()];
    const index = all.indexOf(conversation);
    conversations.delete(session.id);
    dismissed.add(session.id);
    conversation.remove();
    session.close().catch(() => dismissed.delete(session.id));
    select(all[index + 1] ?? all[index - 1]);
  }

  const open = () => restart(add(crypto.randomUUID()));

  function render() {
    for (const conversation of conversations.values()) {
      conversation.selected = conversation === selected;
      conversation.describeIn(conversation.tab);
    }
    selected?.describeIn($('#header'));
    $('#header').hidden = !selected;
    $('#empty').hidden = !!selected;
    for (const button of document.querySelectorAll('#new, #header button')) button.disabled = link.state !== 'up';
    $('#stop').disabled ||= ['ended', 'closed'].includes(selected?.summary.state);
    renderLink(link);
  }

  $('#new').addEventListener('click', open);
  $('#restart').addEventListener('click', () => restart(selected));
  $('#stop').addEventListener('click', () => {
    selected.session.stop().catch(console.warn);
    selected.focus();
  });
  $('#close').addEventListener('click', () => close(selected));

  client.watch((now) => {
    link = now.link;
    // A tab outlives its session: after a long sleep it is still there, and its overlay opens the id again.
    for (const conversation of conversations.values()) {
      const { summary } = conversation;
      if (summary.id) conversation.summary = { ...summary, state: 'closed' };
    }
    const sessions = now.sessions.filter(({ id }) => !dismissed.has(id));
    for (const summary of sessions) {
      (conversations.get(summary.id) ?? add(summary.id)).summary = summary;
    }
    if (link.state === 'up' && !hasConnected && sessions.length === 0) open();
    hasConnected ||= link.state === 'up';
    if (!selected && sessions.length > 0) {
      select(conversations.get(sessionStorage.selected) ?? conversations.get(sessions[0].id));
    }
    render();
  });
}

function renderLink({ state, code, reason }) {
  const [tone, status, heading, advice] = {
    up: ['good', 'Connected', 'No conversations', 'Choose New conversation to start one.'],
    down: ['busy', 'Not connected', 'Connecting…', ''],
    refused: ['failed', 'Refused', `Refused: ${reason} (${code})`, 'Open the whole URL that the server printed.'],
  }[state];
  $('#link').dataset.tone = tone;
  $('#link span').textContent = status;
  $('#empty h2').textContent = heading;
  $('#empty p').textContent = advice;
}
