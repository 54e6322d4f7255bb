// Each contender's side in the page. It shows terminals from `createTerminal`, and hands each to `onShow`.
import { FitAddon } from '@xterm/addon-fit';
import { connect, mountTerminal } from '../../../dist/renderer/index.js';

function ptyvisor(to, element, { createTerminal, onShow }) {
  mountTerminal(connect(to).session('bench'), element, { createTerminal, onSwap: (view) => onShow(view.terminal) });
}

/** With flow control, the page reports its progress each time that it has parsed this much. */
const REPORT_BYTES = 10_000;

async function openChannel(to) {
  if (typeof to !== 'string') return { channel: to, send: (message) => to.postMessage(JSON.stringify(message)) };
  const channel = Object.assign(new WebSocket(to), { binaryType: 'arraybuffer' });
  await new Promise((resolve) => (channel.onopen = resolve));
  return { channel, send: (message) => channel.send(JSON.stringify(message)) };
}

const nodePty =
  (hasFlowControl) =>
  async (to, element, { createTerminal, onShow }) => {
    const { channel, send } = await openChannel(to);
    let terminal;
    function replace() {
      terminal?.dispose();
      terminal = createTerminal();
      const fit = new FitAddon();
      terminal.loadAddon(fit);
      terminal.open(element);
      fit.fit();
      terminal.onData((input) => send({ input }));
      onShow(terminal);
    }

    let unreported = 0;
    channel.onmessage = ({ data }) => {
      const chunk = data instanceof ArrayBuffer ? new Uint8Array(data) : data;
      if (chunk.length === 0) return replace();
      if (!hasFlowControl || (unreported += chunk.length) < REPORT_BYTES) return terminal.write(chunk);
      const parsed = unreported;
      unreported = 0;
      terminal.write(chunk, () => send({ parsed }));
    };
    replace();
    send({ size: { cols: terminal.cols, rows: terminal.rows } });
  };

export const VIEWS = { ptyvisor, 'node-pty': nodePty(false), 'node-pty, paused': nodePty(true) };
