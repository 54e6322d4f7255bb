import * as zigpty from 'zigpty';
import { adapt } from './like-node-pty.mjs';

if (!zigpty.hasNative) throw new Error('zigpty has no addon for this platform, and would use pipes for terminals');

export const spawn = adapt(zigpty);
