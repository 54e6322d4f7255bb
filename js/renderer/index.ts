// Sandboxed renderer or browser: no Node API and no native code. Bytes arrive as Uint8Array.
export type { Port } from '../wire/channel.js';
export type { RemoteEvent, SessionSummary } from '../wire/messages.js';
export { type Client, connect } from './client.js';
export type { RemoteSession, SessionStatus } from './session.js';
export type { Link } from './uplink.js';
export type { Explanation } from './view/explain.js';
export { type MountOptions, mountTerminal, type View } from './view/mount.js';
