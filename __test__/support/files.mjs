import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The package's folder. */
export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The path of a file in `__test__/fixtures`. */
export const fixture = (name) => join(root, '__test__', 'fixtures', name);

let parent;

/** A new private folder. It is removed when this process exits, so it outlasts whatever a test's hooks still end. */
export function tempDir() {
  if (!parent) {
    parent = realpathSync(mkdtempSync(join(tmpdir(), 'ptyvisor-test-')));
    // Windows holds on to the files of a process for a moment after its exit.
    process.on('exit', () => rmSync(parent, { recursive: true, force: true, maxRetries: 10 }));
  }
  return mkdtempSync(join(parent, 't'));
}

/** Writes a file in a new temporary folder, executable unless `mode` says otherwise, and returns its path. */
export function tempFile(name, content, mode = 0o755) {
  const path = join(tempDir(), name);
  writeFileSync(path, content, { mode });
  return path;
}
