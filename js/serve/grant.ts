import type { Session, SessionSpec, Supervisor } from 'ptyvisor';
import type { Access } from '../wire/messages.js';
import { expectArgument, expectOptions } from '../wire/values.js';

/** Which sessions the other side may see, and whether it may also type, resize, restart and stop. */
export interface Grant {
  /** Asked at every use, so a grant can grow and shrink while it is served. */
  sessions: string[] | ((id: string) => boolean);
  readOnly?: boolean;
  /** What to run when the other side restarts a granted id that is not open. With it, that side may close ids too. */
  open?: (id: string) => SessionSpec;
}

export function checkSupervisor(supervisor: Supervisor): void {
  expectArgument(typeof supervisor?.list === 'function', 'supervisor', 'a Supervisor');
}

export function checkGrant(grant: Grant): void {
  expectOptions(grant, 'grant', ['sessions', 'readOnly', 'open']);
  const { sessions, readOnly = false, open } = grant;
  const isList = Array.isArray(sessions) && sessions.every((id) => typeof id === 'string');
  expectArgument(isList || typeof sessions === 'function', 'grant.sessions', 'an array of ids or a function');
  expectArgument(typeof readOnly === 'boolean', 'grant.readOnly', 'a boolean');
  expectArgument(open === undefined || typeof open === 'function', 'grant.open', 'a function');
}

/** A supervisor as far as one grant shows it. */
export class Scope {
  constructor(
    readonly supervisor: Supervisor,
    readonly grant: Grant,
  ) {}

  get access(): Access {
    if (this.grant.readOnly) return 'read';
    return this.grant.open ? 'open' : 'write';
  }

  /** Nothing to look at, and no way to open anything. */
  get isEmpty(): boolean {
    const { sessions } = this.grant;
    if (Array.isArray(sessions) && sessions.length === 0) return true;
    return this.access !== 'open' && this.list().length === 0;
  }

  covers(id: string): boolean {
    const { sessions } = this.grant;
    if (Array.isArray(sessions)) return sessions.includes(id);
    const answer: unknown = sessions(id);
    // An async function's promise is truthy, and would grant everything.
    expectArgument(!(answer instanceof Promise), 'grant.sessions', 'synchronous');
    return Boolean(answer);
  }

  get(id: string): Session | undefined {
    return this.covers(id) ? this.supervisor.get(id) : undefined;
  }

  list(): Session[] {
    return this.supervisor.list().filter(({ id }) => this.covers(id));
  }
}
