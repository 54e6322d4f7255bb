// Small programs that many tests run. Each ends by itself in the end, should the product fail to end it.
import { sh } from '../support/index.mjs';

/** Gives back its input, byte for byte. */
export const ECHO = { command: 'cat', raw: true };

/** Neither reads nor writes. */
export const IDLE = { command: 'sleep', args: ['300'] };

/** Writes as fast as it may. */
export const FLOOD = { command: 'yes', args: ['0123456789'.repeat(8)], raw: true };

/** Prints `ready`, and from then on only SIGKILL ends it. */
export const stubborn = (spec) => sh("trap '' HUP TERM; echo ready; exec sleep 300", { graceMs: 200, ...spec });

/** A script that takes signals as an interactive shell does. It prints `ready`, and exits with 5 on its second SIGHUP. */
export const MISSES_A_HANG_UP = `trap '' TERM TSTP TTIN TTOU; trap "trap 'exit 5' HUP" HUP; echo ready; while :; do read x; done`;

/** Prints `ready`, and then lives, whatever it is asked, until `file` exists. */
export const lingersUntil = (file, spec) =>
  sh(`trap '' HUP TERM; echo ready; until [ -e '${file}' ]; do sleep 0.02; done`, { graceMs: 120_000, ...spec });

/** Prints its arguments and its size, and exits with the code that it is sent. */
export const teller = (args, spec) => ({
  command: 'sh',
  args: ['-c', 'echo "[$*] $(stty size) ready"; read code; exit "$code"', 'sh', ...args],
  ...spec,
});

/** What `seq count` prints on a raw terminal. */
export const numbers = (count) => Buffer.from(Array.from({ length: count }, (_, index) => `${index + 1}\n`).join(''));

/** A launcher that answers only when the test does: `asked` holds each `{ start, answer, fail }`. */
export function slowLauncher() {
  const asked = [];
  return { asked, launch: (start) => new Promise((answer, fail) => asked.push({ start, answer, fail })) };
}

/** Resolves once `session`, which runs ECHO, has answered. */
export async function answers(session, log) {
  const word = `ping ${process.hrtime.bigint()}\n`;
  if (!session.write(word)) throw new Error(`${session.id} takes no input: it is ${session.state}`);
  await log.output(word, { id: session.id });
}
