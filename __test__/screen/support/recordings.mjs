// A recording is `{ cols, rows, steps }`, where a step is a Buffer of output or a new size.
// scripts/record.mjs makes them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';

const FOLDER = new URL('../recordings/', import.meta.url);
const SUFFIX = '.json.br';

export const recordingNames = () => readdirSync(FOLDER).map((file) => file.slice(0, -SUFFIX.length));

export function loadRecording(name) {
  const { steps, ...size } = JSON.parse(brotliDecompressSync(readFileSync(new URL(name + SUFFIX, FOLDER))));
  return { ...size, steps: steps.map((step) => (step.cols ? step : Buffer.from(step, 'latin1'))) };
}

export function saveRecording(name, { steps, ...size }) {
  const json = JSON.stringify({ ...size, steps: steps.map((step) => (step.cols ? step : step.toString('latin1'))) });
  writeFileSync(new URL(name + SUFFIX, FOLDER), brotliCompressSync(json));
}

export const lengthOf = (steps) => steps.reduce((sum, step) => sum + (step.length ?? 0), 0);

/** The output from offset `start` to `end`, in as few Buffers as can be. A resize at `end` is left out. */
export function between(steps, start, end = Infinity) {
  const runs = [[]];
  let offset = 0;
  for (const step of steps) {
    if (!step.cols) runs.at(-1).push(step.subarray(Math.max(start - offset, 0), Math.max(end - offset, 0)));
    else if (offset >= start && offset < end) runs.push(step, []);
    offset += step.length ?? 0;
  }
  return runs.map((run) => (run.cols ? run : Buffer.concat(run)));
}
