import { join } from 'node:path';
import { test } from 'node:test';
import { Supervisor } from 'ptyvisor';
import { tempDir } from './files.mjs';
import { checkOrder } from './order.mjs';
import { record } from './recorder.mjs';
import { inTime } from './waiting.mjs';

// Each test's daemon then goes with its supervisor.
process.env.PTYVISOR_DAEMON_IDLE_MS ??= '1';

const MAKERS = {
  local: () => new Supervisor(),
  daemon: () => Supervisor.connect({ socket: join(tempDir(), 'daemon.sock') }),
};

/** Which kind of supervisor this run tests. */
export const KIND = process.env.PTYVISOR_TEST_KIND ?? 'local';
if (!Object.hasOwn(MAKERS, KIND)) throw new Error(`PTYVISOR_TEST_KIND is ${KIND}, not local or daemon`);

/** `test`, for what only makes sense in process. The daemon's run does not declare it, so it is no skip. */
export const localTest = KIND === 'local' ? test : () => {};

/** A supervisor of this run's kind, closed when the test ends. */
export async function supervise(t) {
  const supervisor = await MAKERS[KIND]();
  t.after(() => inTime(supervisor.close(), 'the supervisor to close'));
  return supervisor;
}

/** `supervise`, with a record of all its events, whose order is checked when the test ends. */
export async function superviseAndRecord(t) {
  const supervisor = await supervise(t);
  const log = record(supervisor);
  t.after(() => checkOrder(log.events, { finished: true }));
  return { supervisor, log };
}

/** The spec of a session that runs a POSIX shell script. */
export const sh = (script, spec = {}) => ({ command: 'sh', args: ['-c', script], ...spec });
