// A shell under one id is killed, and replaced. Run it with `npm start`.

import { once } from 'node:events';

import { Supervisor } from 'ptyvisor';

const supervisor = new Supervisor();
for (const type of ['pty-started', 'pty-data', 'pty-exit', 'pty-failed', 'session-closed']) {
  supervisor.on(type, ({ id, epoch = '-', data, ...rest }) => {
    const details = data ? String(data) : { ...rest, type: undefined };
    console.log(type.padEnd(14), id, `epoch ${epoch}`, JSON.stringify(details));
  });
}

const session = supervisor.open('demo', { command: 'sh', env: { PS1: '$ ' }, restart: 'always' });

async function greet() {
  await session.waitFor('$ ');
  session.write('echo "hello from $$"\r');
  await session.waitFor(/hello from \d+/);
}

await greet();
session.signal('SIGKILL');
await once(session, 'pty-started');
await greet();
await supervisor.close();
