// The ratios that have a target, as an SVG: bars on a logarithmic axis that grow from 1x, with a mark at each target.
import { formatNumber, judgeSuite } from './verdicts.mjs';

const WIDTH = 960;
const PLOT = { left: 570, right: 880, top: 56 };
const LINE = 22;
const COLORS = { text: '#1f2328', faint: '#656d76', grid: '#d8dee4', met: '#2f7ed8', missed: '#d9622b' };

const escapeXml = (words) => words.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const text = (x, y, words, style = '') => `<text x="${x}" y="${y + 4}" ${style}>${escapeXml(words)}</text>`;
const upright = (x, from, to, color, width = 1) =>
  `<path d="M${x} ${from}V${to}" stroke="${color}" stroke-width="${width}"/>`;

/** Powers of two around every ratio and target. A ratio of zero or infinity is drawn at the edge. */
function makeAxis(rows) {
  const powers = rows
    .flatMap(({ ratio, target }) => [ratio, target])
    .map(Math.log2)
    .filter(Number.isFinite);
  const low = Math.floor(Math.min(-1, ...powers));
  const high = Math.ceil(Math.max(1, ...powers));
  const share = (ratio) => Math.min(1, Math.max(0, (Math.log2(ratio) - low) / (high - low)));
  return {
    ticks: Array.from({ length: high - low + 1 }, (_, index) => 2 ** (low + index)),
    x: (ratio) => Math.round(PLOT.left + share(ratio) * (PLOT.right - PLOT.left)),
  };
}

function drawRow({ label, rival, ratio, target, met }, y, { x }) {
  const [from, to] = [x(Math.min(1, ratio)), x(Math.max(1, ratio))];
  const fill = met ? COLORS.met : COLORS.missed;
  return [
    text(28, y, label),
    text(PLOT.left - 12, y, `vs ${rival}`, `text-anchor="end" fill="${COLORS.faint}"`),
    `<rect x="${from}" y="${y - 7}" width="${Math.max(1, to - from)}" height="14" fill="${fill}"/>`,
    upright(x(target), y - 9, y + 9, COLORS.text, 2),
    text(WIDTH - 16, y, `${formatNumber(ratio)}x`, 'text-anchor="end" font-weight="600"'),
  ];
}

export function drawChart({ machine, suites }) {
  const lines = suites.flatMap((suite) => {
    const rows = judgeSuite(suite).filter((row) => row.rival && row.target && row.charted !== false);
    return rows.length > 0 ? [{ heading: suite.title }, ...rows] : [];
  });
  const axis = makeAxis(lines.filter((line) => !line.heading));
  const bottom = PLOT.top + lines.length * LINE;
  const height = bottom + 2 * LINE;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" height="${height}"`,
    `  font-family="system-ui, sans-serif" font-size="12" fill="${COLORS.text}">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    text(16, 20, 'How many times better ptyvisor does. A black mark is a target: blue meets it, orange misses it.'),
    ...axis.ticks.flatMap((tick) => [
      upright(axis.x(tick), PLOT.top, bottom, tick === 1 ? COLORS.faint : COLORS.grid),
      text(axis.x(tick), PLOT.top - 10, `${formatNumber(tick)}x`, `text-anchor="middle" fill="${COLORS.faint}"`),
    ]),
    ...lines.flatMap((line, index) => {
      const y = PLOT.top + (index + 0.5) * LINE;
      return line.heading ? text(16, y, line.heading, 'font-weight="600"') : drawRow(line, y, axis);
    }),
    text(16, bottom + LINE, machine, `fill="${COLORS.faint}"`),
    '</svg>\n',
  ].join('\n');
}
