// A host is a further Node process that owns terminals, for measurements that watch it from outside or kill it.
import { fork } from 'node:child_process';
import { once } from 'node:events';

export async function startHost(contender, execArgv = []) {
  const child = fork(new URL('host-process.mjs', import.meta.url), [contender], { execArgv });
  const exited = once(child, 'exit');
  async function answer() {
    const message = await Promise.race([once(child, 'message'), exited.then(() => undefined)]);
    if (!message) throw new Error(`the host of ${contender} ended before it answered`);
    return message[0].result;
  }
  function ask(call, ...args) {
    child.send({ call, args });
    return answer();
  }
  await answer();
  return {
    pid: child.pid,
    /** Resolves with what each of them has printed up to `READY`. */
    start: (program, count = 1) => ask('start', program, count),
    /** Asks every terminal to stop, in the library's ordinary way, and does not wait for it. */
    stop: () => ask('stop'),
    kill() {
      child.kill('SIGKILL');
      return exited;
    },
  };
}
