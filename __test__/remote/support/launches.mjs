// Launches with every kind of awkward text, and a program that reports what reached it.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, tempFile } from '../../support/index.mjs';
import { written } from './places.mjs';

export const AWKWARD = [
  `it's "quoted"`,
  'two\nlines\n',
  'END\nEND',
  '$HOME ${HOME} $(id) `id`',
  '#{pane_id} #(id) # note',
  'trailing;',
  ';',
  'back\\slash\\\\ \\',
  '!! ~ * %s',
  '-n',
  'é端末🚀',
  '\r\t\x03\x04\x1b\x7f\x01',
  ' ',
];

const REPORTER = `#!${process.execPath}
const report = { args: process.argv.slice(3), cwd: process.cwd(), env: process.env };
require('fs').writeFileSync(process.argv[2], JSON.stringify(report) + '\\n');`;

/** What a program finds as its `args`, `cwd` and `env` when `open` runs it with this spec. */
export async function arrival(open, { args = [], ...spec }) {
  const file = join(tempDir(), 'report');
  const session = open({ command: tempFile(`a 'reporter' $é;`, REPORTER), args: [file, ...args], ...spec });
  const { exitCode } = await session.ended();
  if (exitCode !== 0) throw new Error(`the reporter ended with ${exitCode}: ${await session.text()}`);
  return JSON.parse(await written(file));
}

export function awkwardLaunch() {
  const cwd = join(tempDir(), AWKWARD.join(''), 'a;');
  mkdirSync(cwd, { recursive: true });
  const named = AWKWARD.map((value, index) => [`V${index}`, value]);
  const env = { ...Object.fromEntries(named), EMPTY: '', "odd-name.'\\é": AWKWARD.join(''), UID: 'x', pv_command: 'x' };
  return { args: [...AWKWARD, '', 'long '.repeat(20_000)], cwd, env };
}
