export { Supervisor } from './supervisor.js';
// An npm alias can only name a package's root, so the root has to be able to stand in for node-pty.
export * from './node-pty/index.js';
export type { Daemon } from './daemon.js';
export type * from './types/events.js';
export type * from './types/session.js';
export type * from './types/spec.js';
