import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The full path of a program given by name or path, or undefined. */
export function which(program) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((dir) => resolve(dir, program))
    .find(isExecutable);
}

/** The options of a test that cannot run without `what`: it skips, saying so. In CI this throws instead. */
export function lacking(what) {
  if (process.env.CI) throw new Error(`CI must install ${what}`);
  return { skip: `needs ${what}` };
}

/** Options for a test or suite: `test('redraws', needs('vim'), ...)`. */
export function needs(...programs) {
  const missing = programs.filter((program) => !which(program));
  return missing.length > 0 ? lacking(missing.join(', ')) : {};
}
