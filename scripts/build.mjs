// Builds the package: `native` (Rust), `js` (TypeScript), or both.

import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';

import { buildNative } from './build-native.mjs';
import { root, run } from './run.mjs';

const only = process.argv[2];

function installDependencies() {
  const installed = join(root, 'node_modules', '.package-lock.json');
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(join(root, 'package-lock.json')).mtimeMs) return;
  // The flags of an outer npm command reach this one, and the output of `npm pack` is the tarball's name alone.
  const flags = ['--ignore-scripts', '--include=dev', '--no-global', '--no-dry-run', '--no-audit', '--no-fund'];
  run('npm', ['install', ...flags], { shell: process.platform === 'win32', stdio: ['ignore', 2, 2] });
}

if (only !== 'js') buildNative();
if (only !== 'native') {
  installDependencies();
  // Imported late, because it needs the dependencies.
  (await import('./build-js.mjs')).buildJs();
}
