import { Supervisor } from '../../dist/index.js';

const supervisor = new Supervisor();
let opened = 0;

supervisor.on('pty-failed', ({ error }) => {
  throw new Error(error.message);
});

/** The peers keep no screen, so neither does this, unless `program` asks for one. */
export function spawn(program, { onData, onExit }) {
  const session = supervisor.open(`bench-${opened++}`, { screen: false, ...program });
  session.on('pty-data', (event) => onData(event.data));
  session.on('pty-exit', onExit);
  return { write: (text) => session.write(text), stop: () => session.stop() };
}
