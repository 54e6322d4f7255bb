import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** The front end as a Map from file name to content. `entry` is the module that connects and starts the app. */
export async function bundle(entry) {
  const { outputFiles } = await build({
    entryPoints: { page: fileURLToPath(entry) },
    bundle: true,
    outdir: '.',
    write: false,
  });
  return new Map([
    ['index.html', await readFile(new URL('index.html', import.meta.url))],
    ...outputFiles.map(({ path, contents }) => [basename(path), contents]),
  ]);
}
