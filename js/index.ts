export { Supervisor } from './supervisor.js';
export type * from './types/events.js';
export type * from './types/session.js';
export type * from './types/spec.js';
