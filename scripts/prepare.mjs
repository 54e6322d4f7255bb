// A git dependency has to build itself, and this is the only script that npm runs for one. npm also runs it for every
// `npm install` in a checkout, where the commands that need a build make their own.

import { realpathSync } from 'node:fs';
import { join, sep } from 'node:path';

import { root } from './run.mjs';

const asFolder = (path) => join(realpathSync(path), sep);

if (!asFolder(process.env.INIT_CWD ?? sep).startsWith(asFolder(root))) await import('./build.mjs');
