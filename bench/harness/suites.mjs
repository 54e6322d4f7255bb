// Finds the suites, and the cases and contenders in them that the command line picks.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';

const FOLDER = new URL('../suites/', import.meta.url);

export class UsageError extends Error {}

export const loadSuite = (name) => import(new URL(`${name}.mjs`, FOLDER));

function requireKnown(kind, wanted, known) {
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UsageError(`no ${kind} '${unknown}'; there are: ${known.join(', ')}`);
}

async function selectCases(suiteName, picks, only) {
  const { title, cases } = await loadSuite(suiteName);
  const path = (name) => `${suiteName}/${name}`;
  const casePicks = picks.filter((pick) => pick.startsWith(path('')));
  requireKnown('case', casePicks, Object.keys(cases).map(path));
  const whole = picks.length === 0 || picks.includes(suiteName);
  const picked = Object.entries(cases)
    .filter(([name]) => whole || casePicks.includes(path(name)))
    .map(([name, spec]) => ({ ...spec, name, running: spec.contenders.filter((one) => only?.includes(one) ?? true) }));
  return { name: suiteName, title, cases: picked };
}

export async function selectSuites({ picks, only }) {
  const known = readdirSync(FOLDER)
    .filter((file) => file.endsWith('.mjs'))
    .map((file) => basename(file, '.mjs'));
  const wanted = picks.length > 0 ? [...new Set(picks.map((pick) => pick.split('/')[0]))] : known;
  requireKnown('suite', wanted, known);
  const suites = await Promise.all(wanted.map((name) => selectCases(name, picks, only)));
  const contenders = suites.flatMap(({ cases }) => cases.flatMap((spec) => spec.contenders));
  requireKnown('contender', only ?? [], [...new Set(contenders)]);
  return suites;
}
