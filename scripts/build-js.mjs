// Builds dist/ from js/.

import { rmSync } from 'node:fs';
import { join } from 'node:path';

import { buildSync } from 'esbuild';

import { root, run } from './run.mjs';

const tsc = (...args) =>
  run(process.execPath, [join(root, 'node_modules', '@typescript', 'native', 'bin', 'tsc'), ...args]);

export function buildJs() {
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  tsc('-p', '.', '--emitDeclarationOnly');
  // An app's own bundler takes the renderer.
  tsc('-p', 'js/renderer');
  // One file an entry: Node spends more on finding and opening modules than on running them.
  buildSync({
    absWorkingDir: root,
    entryPoints: ['js/index.ts', 'js/cli.ts', 'js/binaries.ts', 'js/serve/index.ts'],
    outdir: 'dist',
    bundle: true,
    packages: 'external',
    platform: 'node',
    // Electron brings a Node of its own, whichever one installed the package.
    target: 'node18',
    logLevel: 'warning',
  });
}
