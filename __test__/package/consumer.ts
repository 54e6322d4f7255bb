// Compiled against the installed package. Each expected error shows that the types are there and are not `any`.
import { type PtyExit, Supervisor } from 'ptyvisor';
import { type IPty, spawn } from 'ptyvisor/node-pty';
import { connect, mountTerminal } from 'ptyvisor/renderer';
import { serve } from 'ptyvisor/serve';
import { Terminal } from '@xterm/xterm';

const session = new Supervisor().open('id', { command: 'sh', restart: 'on-failure' });
session.on('pty-data', ({ data }) => data.toString('utf8'));
export const exit: Promise<PtyExit> = session.ended();
// @ts-expect-error -- no such mode
session.restart({ mode: 'again' });

export const pty: IPty = spawn('sh', [], { cols: 80 });
// @ts-expect-error -- output is a string
pty.onData((text: number) => text);

const { port1, port2 } = new MessageChannel();
// @ts-expect-error -- a spec has no such field
serve(new Supervisor(), port1, { sessions: ['id'], open: () => ({ program: 'sh' }) });

const remote = connect(port2).session('id');
const view = mountTerminal(remote, document.body, { createTerminal: () => new Terminal() });
// @ts-expect-error -- there is none before the first swap
view.terminal.focus();
// @ts-expect-error -- output is a Uint8Array
remote.attach((event) => event.type === 'pty-data' && event.data.toString('utf8'));
