import nodePty from 'node-pty';
import { adapt } from './like-node-pty.mjs';

export const spawn = adapt(nodePty);
