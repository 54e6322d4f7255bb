// Writes index.d.ts from the TypeScript source. With --check, fails if the file has drifted from it.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { generateDtsBundle } from 'dts-bundle-generator';

import { root } from './run.mjs';

const file = join(root, 'index.d.ts');
const entry = { filePath: join(root, 'js', 'index.ts'), output: { noBanner: true, exportReferencedTypes: false } };
const [bundle] = generateDtsBundle([entry], { preferredConfigPath: join(root, 'tsconfig.json') });
const header =
  '// Generated from js/ by `npm run types`.\n/// <reference types="node" />\n/// <reference lib="esnext.disposable" />\n';
// The generator spells Duplex through any other import of node:stream, and leaves the plain one unused.
const tidy = bundle.replaceAll('Stream.Duplex', 'Duplex');
const types = `${header}\n${tidy.replaceAll('\t', '  ')}`;

if (!process.argv.includes('--check')) {
  writeFileSync(file, types);
} else if (readFileSync(file, 'utf8').replaceAll('\r\n', '\n') !== types) {
  console.error('index.d.ts differs from the source. Run `npm run types`.');
  process.exit(1);
}
