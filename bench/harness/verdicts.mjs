// Turns samples into what the tables and the chart show: medians, ratios and whether each target is met.
import { median } from '../support/statistics.mjs';

/** How many times better `ours` is than `theirs`: above 1 is a win, whichever way the figure points. */
function advantage(row, ours, theirs) {
  if (ours === theirs) return 1;
  return row.better === 'higher' ? ours / theirs : theirs / ours;
}

function medianOf(samples = [], figure) {
  const values = samples.map((sample) => sample[figure]);
  return values.length > 0 && values.every(Number.isFinite) ? median(values) : undefined;
}

function judgeRow(row, { contenders, samples, failures }) {
  const medians = Object.fromEntries(contenders.map((name) => [name, medianOf(samples[name], row.figure)]));
  const ours = medians[row.subject ?? contenders[0]];
  const verdict = { ...row, medians, failures };
  if (ours === undefined) return verdict;

  const [toughest] = [row.versus ?? []]
    .flat()
    .filter((rival) => medians[rival] !== undefined)
    .map((rival) => ({ rival, ratio: advantage(row, ours, medians[rival]) }))
    .sort((a, b) => a.ratio - b.ratio);
  Object.assign(verdict, toughest);
  if (row.atMost !== undefined) verdict.met = ours <= row.atMost;
  else if (row.target !== undefined && toughest) verdict.met = toughest.ratio >= row.target;
  return verdict;
}

export function judgeSuite(suite) {
  return suite.cases.flatMap((result) => result.rows.map((row) => judgeRow(row, result)));
}

export function formatNumber(value) {
  if (value === Infinity) return '∞';
  return String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}
