// Compiled against the installed package. Each expected error shows that the types are there and are not `any`.
import { type PtyExit, Supervisor } from 'ptyvisor';
import { type IPty, spawn } from 'ptyvisor/node-pty';

const session = new Supervisor().open('id', { command: 'sh', restart: 'on-failure' });
session.on('pty-data', ({ data }) => data.toString('utf8'));
export const exit: Promise<PtyExit> = session.ended();
// @ts-expect-error -- no such mode
session.restart({ mode: 'again' });

export const pty: IPty = spawn('sh', [], { cols: 80 });
// @ts-expect-error -- output is a string
pty.onData((text: number) => text);
