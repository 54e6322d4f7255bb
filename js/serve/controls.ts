import type { PtyStarted, Session } from 'ptyvisor';
import type { Colors, Request, Target } from '../wire/messages.js';
import { codedError } from '../wire/values.js';
import type { Scope } from './grant.js';

/** A request that changes a session. */
export type Command = Exclude<Extract<Request, { id: string }>, { type: 'attach' }>;

// A paste that begins with U+FEFF keeps it.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

const notGranted = (id: string, what: string): Error =>
  codedError('ERR_NOT_GRANTED', `This connection may not ${what} session ${JSON.stringify(id)}`);

/** Carries out one connection's commands, within its grant. */
export class Controls {
  /** This connection's last restart of each session, with its epoch once that has started. */
  readonly #restarts = new WeakMap<Session, { epoch?: number }>();

  constructor(private readonly scope: Scope) {}

  /** Takes effect at once, so that commands keep their order; the promise is only their outcome. */
  async run(command: Command, isCovered: boolean): Promise<PtyStarted | void> {
    const { id, type } = command;
    const { access, supervisor } = this.scope;
    if (!isCovered) throw notGranted(id, 'use');
    if (access === 'read') throw notGranted(id, 'change');
    if (type === 'close' && access !== 'open') throw notGranted(id, 'close');

    const session = supervisor.get(id);
    switch (type) {
      case 'write':
        if (this.#takesInput(session, command.target)) session.write(command.data);
        return;
      case 'paste':
        if (this.#takesInput(session, command.target)) {
          return session.paste(decoder.decode(command.data), { submit: command.submit });
        }
        throw codedError('ERR_NOT_RUNNING', 'The process that this paste was meant for is not running');
      case 'resize':
        return session?.resize(command.size.cols, command.size.rows);
      case 'colors':
        return session && setColors(session, command.colors);
      case 'restart':
        return this.#restart(session, command);
      case 'stop':
        return session?.stop();
      case 'close':
        return session?.close();
    }
  }

  #takesInput(session: Session | undefined, target: Target): session is Session {
    if (!session) return false;
    if (target !== 'restarted') return session.state === 'running' && session.epoch === target;
    const restart = this.#restarts.get(session);
    if (!restart) return false;
    return restart.epoch === undefined ? session.state === 'starting' : this.#takesInput(session, restart.epoch);
  }

  async #restart(existing: Session | undefined, command: Extract<Command, { type: 'restart' }>): Promise<PtyStarted> {
    const session = existing ?? this.#open(command);
    const restart: { epoch?: number } = {};
    this.#restarts.set(session, restart);
    try {
      const started = await (existing ? session.restart({ mode: command.mode }) : session.started());
      restart.epoch = started.epoch;
      return started;
    } finally {
      // No process has epoch 0, so input for a start that failed goes nowhere.
      restart.epoch ??= 0;
    }
  }

  #open({ id, mode, size, colors }: Extract<Command, { type: 'restart' }>): Session {
    const { grant, supervisor } = this.scope;
    if (!grant.open) throw codedError('ERR_CLOSED', `Session ${JSON.stringify(id)} is not open`);
    const spec = grant.open(id);
    const session = supervisor.open(id, spec, { mode });
    if (size) session.resize(size.cols, size.rows);
    if (colors && spec.screen !== false) setColors(session, colors);
    return session;
  }
}

function setColors(session: Session, { foreground, background }: Colors): void {
  session.setColors({ foreground, background });
}
