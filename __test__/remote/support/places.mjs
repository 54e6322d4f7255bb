// The places where a program can run, each made afresh for a test.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { checkOrder, inTime, needs, processInfo, record, sh, supervise, tempDir, until } from '../../support/index.mjs';
import { SSHD, startSshd } from './sshd.mjs';

// Every tmux server of this process has its socket here, whichever side of ssh starts it.
const TMUX_TMPDIR = (process.env.TMUX_TMPDIR = tempDir());
let servers = 0;

/** Options for a suite that needs these programs besides ssh and tmux. */
export const remoteSuite = (...programs) => ({ concurrency: 3, ...needs('ssh', SSHD, 'tmux', ...programs) });

/**
 * A supervisor with a record of its events, and what `place` names of 'ssh' and 'tmux': their servers, and in `where`
 * the fields of a spec that lead there. `open` opens a session there. `sshd` holds the options of `startSshd`.
 */
export async function setUp(t, place, { sshd: options, supervisor: given } = {}) {
  const socketName = `test ${servers++}`;
  const tmux = async (...args) => (await promisify(execFile)('tmux', ['-L', socketName, ...args])).stdout.trimEnd();
  const env = { TMUX_TMPDIR, ...options?.env };
  const sshd = place.includes('ssh') ? await startSshd(tempDir(), { ...options, env }) : undefined;
  const where = { ssh: sshd?.ssh, tmux: place.includes('tmux') ? { socketName } : undefined };

  // The servers go last, since closing needs them.
  t.after(async () => {
    try {
      await inTime(supervisor.close(), 'the supervisor to close');
    } finally {
      await sshd?.down();
      if (where.tmux) await tmux('kill-server').catch(() => {});
    }
    checkOrder(log.events, { finished: true });
  });
  const supervisor = given ?? (await supervise(t));
  const log = record(supervisor);
  const open = (spec, id = 'a') => supervisor.open(id, { ...where, ...spec });
  return { supervisor, log, sshd, tmux, where, open };
}

/** Waits for text on a session's screen. */
export const shows = (session, pattern) => session.waitFor(pattern, { timeoutMs: 60_000 });

/** A program that shows its pid, and answers each line. */
export const PARROT = sh('echo "pid $$."; while read -r line; do echo "$$ heard <$line>"; done');

/** The `processInfo` of the process whose pid a session shows as `label 123.`. The far end is this machine too. */
export async function shownProcess(session, label = 'pid') {
  const shown = await shows(session, new RegExp(`${label} \\d+\\.`));
  return processInfo(Number(/(\d+)\.$/.exec(shown)[1]));
}

let questions = 0;

/** Resolves once this very process, a `PARROT`, has answered through the session. */
export async function answers(session, { pid }) {
  const line = `question ${questions++}`;
  assert.ok(session.write(`${line}\n`));
  await shows(session, `${pid} heard <${line}>`);
}

/** The contents of a file that a program ends with a line feed. */
export function written(path) {
  return until(() => {
    try {
      return /^.*\n$/s.exec(readFileSync(path, 'utf8'))?.[0];
    } catch {
      return undefined;
    }
  }, path);
}

export const outcome = ({ exitCode, signal, cause, next }) => [exitCode ?? signal, cause, next];
