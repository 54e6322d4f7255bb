import { READY } from './programs.mjs';

/** Starts a program through a contender, with a listener that does no more than count bytes. */
export function openCounted(spawn, program) {
  let received = 0;
  let wanted = 0;
  let waiting;
  const terminal = spawn(program, {
    onData(data) {
      received += data.length;
      if (received >= wanted) waiting.resolve();
    },
    onExit: () => waiting.reject(new Error(`the program ended after ${received} of ${wanted} bytes`)),
  });
  /** Resolves when that many further bytes have arrived. */
  function receive(bytes) {
    wanted += bytes;
    return new Promise((resolve, reject) => (waiting = { resolve, reject }));
  }
  return { terminal, receive, ready: receive(READY.length) };
}

/** Resolves when all of them are ready. */
export async function openMany(spawn, program, count) {
  const sessions = Array.from({ length: count }, () => openCounted(spawn, program));
  await Promise.all(sessions.map(({ ready }) => ready));
  return sessions;
}

export const stopAll = (sessions) => Promise.all(sessions.map(({ terminal }) => terminal.stop()));
