// What a view says when it has no running process to show.
import type { PtyExit, PtyFailed } from 'ptyvisor';
import { Close } from '../../wire/messages.js';
import type { SessionStatus } from '../session.js';

export interface Explanation {
  /** `busy` passes by itself; `ended` and `failed` stay until someone acts. */
  kind: 'busy' | 'ended' | 'failed';
  title: string;
  detail?: string;
  canStart?: boolean;
}

export interface Situation extends SessionStatus {
  ending: PtyExit | PtyFailed | null;
  /** A new process is running, and its terminal is not on show yet. */
  isSwapping: boolean;
  /** False when the attach itself failed. */
  isViewable: boolean;
}

const REFUSALS: Record<number, [title: string, detail: string]> = {
  [Close.unauthorised]: ['Not authorised', 'The server did not accept this sign-in or token'],
  [Close.wrongOrigin]: ['Page not allowed', 'The server does not accept this origin or host name'],
  [Close.noSession]: ['No session', 'The server has no session for this client'],
  [Close.remotePeer]: ['Address not allowed', 'The server only accepts connections from its own machine'],
  [Close.serverFault]: ['Server fault', 'The server met an error; its log has the cause'],
  [Close.wrongProtocol]: ['Version mismatch', 'This page and the server are different versions; reload the page'],
};

function explainLink({ link, phase }: Pick<SessionStatus, 'link' | 'phase'>): Explanation | undefined {
  if (link.state === 'refused') {
    const [title, detail] = REFUSALS[link.code] ?? ['Connection refused', link.reason];
    return { kind: 'failed', title, detail: `${detail} (${link.code}).` };
  }
  if (phase === 'connecting') return { kind: 'busy', title: 'Connecting…' };
  if (phase === 'reconnecting') return { kind: 'busy', title: 'Connection lost. Reconnecting…' };
  if (phase === 'closed') return { kind: 'failed', title: 'Disconnected', detail: 'The link to this session closed.' };
  return undefined;
}

export function explain(situation: Situation): Explanation | undefined {
  const { state, access, ending, isSwapping, isViewable } = situation;
  if (situation.phase !== 'up') return explainLink(situation);
  if (state === 'closed') {
    return { kind: 'ended', title: 'Session closed', detail: 'Nothing is running here.', canStart: access === 'open' };
  }
  if (ending?.type === 'pty-failed' && !isViewable) {
    return { kind: 'failed', title: 'Cannot show this session', detail: ending.error.message };
  }
  if (state === 'ended' && ending && !isSwapping) return { ...explainEnding(ending), canStart: access !== 'read' };
  if (state === 'stopping') return { kind: 'busy', title: 'Stopping…' };
  if (state === 'waiting' && ending?.type === 'pty-exit') {
    return { kind: 'busy', title: `${describeExit(ending)}. Restarting…` };
  }
  return state === 'starting' || state === 'waiting' || isSwapping ? { kind: 'busy', title: 'Starting…' } : undefined;
}

function explainEnding(ending: PtyExit | PtyFailed): Explanation {
  if (ending.type === 'pty-failed') {
    const { code, message } = ending.error;
    if (code === 'ABORT_ERR') return { kind: 'ended', title: 'Session stopped', detail: 'The start was cancelled.' };
    return { kind: 'failed', title: 'Failed to start', detail: message };
  }
  const detail = `${describeExit(ending)}.`;
  if (ending.next === 'gave-up') {
    return { kind: 'failed', title: 'Crash loop', detail: `It kept ending, so it is no longer restarted. ${detail}` };
  }
  const wasAskedFor = ['stopped', 'restarted', 'detached'].includes(ending.cause);
  if (wasAskedFor) return { kind: 'ended', title: 'Session stopped', detail };
  return { kind: ending.exitCode === 0 ? 'ended' : 'failed', title: 'Session ended', detail };
}

function describeExit({ cause, exitCode, signal }: PtyExit): string {
  if (cause === 'disconnected') return 'The link to the remote host was lost';
  if (cause === 'unreachable') return 'The remote host could not be reached';
  if (cause === 'detached') return 'The program was detached and runs on';
  if (cause !== 'exited') return 'The process was stopped';
  if (signal) return `The process was killed by ${signal}`;
  return exitCode === null ? 'The process ended' : `The process exited with code ${exitCode}`;
}
