// Starting a program while the caller waits, for node-pty knows the pid at once.

import type { Failure, Inspection } from '../protocol.js';
import type { SessionHandle } from '../session/handle.js';
import { Supervisor } from '../supervisor.js';
import { IS_WINDOWS, type Spec } from './spec.js';

export type Started = Inspection & { pid: number; session: SessionHandle };

let supervisor: Supervisor | undefined;
let opened = 0;

/** Throws only where node-pty does: for a wrong argument, on Windows, and when the system can give no process. */
export function start(spec: Spec): Started {
  let outcome = attempt(spec);
  if (!IS_WINDOWS && 'code' in outcome && outcome.code === 'ENOEXEC') {
    // As `execvp` does with a script that has no #! line.
    outcome = attempt({ ...spec, command: '/bin/sh', args: ['--', outcome.path ?? spec.command, ...spec.args] });
  }
  if (!('code' in outcome)) return outcome;

  const standIn = IS_WINDOWS ? outcome : attempt(complaint(spec, outcome));
  if ('code' in standIn) throw outcome;
  return standIn;
}

function attempt(spec: Spec): Started | (Error & Failure) {
  supervisor ??= new Supervisor();
  const session = supervisor.open(`node-pty-${++opened}`, spec) as SessionHandle;
  try {
    return { ...session.inspect(), session } as Started;
  } catch (error) {
    void session.close();
    return error as Error & Failure;
  }
}

/** A failed start is a real process that says why and exits with 1: an invented pid would be passed to `kill`. */
function complaint(spec: Spec, { message }: Failure): Spec {
  const args = ['-c', 'printf "%s\\n" "$1"; exit 1', 'sh', message];
  return { ...spec, command: '/bin/sh', args, cwd: '/', env: {}, nodePty: {} };
}
