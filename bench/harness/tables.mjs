// The results as Markdown.
import { formatNumber, judgeSuite } from './verdicts.mjs';

function formatTable([header, ...body]) {
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((cells) => cells[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n');
}

function formatMedian(row, contender) {
  if (row.failures[contender]) return 'failed';
  return row.medians[contender] === undefined ? '' : formatNumber(row.medians[contender]);
}

function formatTarget({ atMost, target }) {
  if (atMost !== undefined) return atMost === 0 ? '0' : `at most ${atMost}`;
  return target === undefined ? '' : `${formatNumber(target)}x`;
}

function formatRow(row, contenders) {
  return [
    row.unit ? `${row.label} (${row.unit})` : row.label,
    ...contenders.map((contender) => formatMedian(row, contender)),
    row.rival ? `${formatNumber(row.ratio)}x ${row.rival}` : '',
    formatTarget(row),
    { true: 'yes', false: '**no**' }[row.met] ?? '',
  ];
}

function formatNotes({ name, skipped, failures }) {
  if (skipped) return [`- ${name} was skipped: ${skipped}`];
  return Object.entries(failures).map(([contender, reason]) => `- ${name}, ${contender}: ${reason}`);
}

export function formatSuite(suite) {
  const contenders = [...new Set(suite.cases.flatMap((result) => result.contenders))];
  const header = ['Work', ...contenders, 'Ratio', 'Target', 'Met'];
  const table = formatTable([header, ...judgeSuite(suite).map((row) => formatRow(row, contenders))]);
  const notes = suite.cases.flatMap(formatNotes).join('\n');
  return `${[`## ${suite.title}`, table, notes].filter(Boolean).join('\n\n')}\n`;
}

export function formatSummary({ machine, suites }) {
  const targets = suites.flatMap(judgeSuite).filter((row) => formatTarget(row) !== '');
  const count = (met) => targets.filter((row) => row.met === met).length;
  return [
    `Targets: ${count(true)} met, ${count(false)} missed, ${count(undefined)} not measured.`,
    "Figures are medians. A ratio above 1 is in ptyvisor's favour.",
    `${machine}.`,
  ].join('\n');
}
