// One set of listeners on a supervisor for any number of connections: a set each would trip Node's leak warning.
import type { Supervisor } from 'ptyvisor';

type Watcher = (id: string) => void;

const EVENTS = ['session-state', 'pty-started', 'pty-title', 'session-closed'] as const;

const hubs = new WeakMap<Supervisor, { watchers: Set<Watcher>; announce(event: { id: string }): void }>();

/** Calls `watcher` with each id whose summary may have changed. Returns the call that stops watching. */
export function watchChanges(supervisor: Supervisor, watcher: Watcher): () => void {
  const hub = hubs.get(supervisor) ?? {
    watchers: new Set<Watcher>(),
    announce: ({ id }: { id: string }): void => hub.watchers.forEach((each) => each(id)),
  };
  hubs.set(supervisor, hub);
  if (hub.watchers.size === 0) for (const type of EVENTS) supervisor.on(type, hub.announce);
  hub.watchers.add(watcher);
  return () => {
    hub.watchers.delete(watcher);
    if (hub.watchers.size === 0) for (const type of EVENTS) supervisor.off(type, hub.announce);
  };
}
