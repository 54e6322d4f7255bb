// Random terminal output: every sequence that xterm.js knows, and malformed ones, on screens small enough for edges
// to matter.

const CSI = '\x1b[';
const WORDS = ['a', 'xy', 'lqk', 'word ', ' ', '#[|', 'a longer run of plain text', 'é', 'ßж─'];
const UNICODE = ['端', '末処理', '🚀', 'e\u0301', 'o\u0308\u0304', '❤\ufe0f', 'ก\u0e34', '—', '\u0301'];
const PRIVATE_MODES = [
  1, 6, 7, 7, 9, 12, 25, 45, 47, 66, 1000, 1002, 1003, 1004, 1006, 1016, 1047, 1048, 1049, 2004, 2026,
];
const QUERIES = ['c', '0c', '>c', '5n', '6n', '?6n', '4$p', '20$p', '3$p'].map((query) => CSI + query);

/** Makers of one piece each, with how often each is chosen. */
function makers({ int, pick, chance }, { cols, rows }) {
  const count = () => pick(['', 0, 1, 2, 3, int(1, cols + 2)]);
  const byte = () => int(0, 255);
  const end = () => pick(['\x07', '\x1b\\', '\x9c']);
  const color = (target) =>
    pick([
      `${target};5;${byte()}`,
      `${target};2;${byte()};${byte()};${byte()}`,
      `${target}:5:${byte()}`,
      `${target}:2::${byte()}:${byte()}:${byte()}`,
      `${target}:2:${byte()}:${byte()}:${byte()}`,
      `${target};${int(0, 5)}`,
    ]);
  const attribute = () =>
    pick([
      '',
      0,
      0,
      int(1, 9),
      int(21, 29),
      int(30, 37),
      int(40, 47),
      int(90, 107),
      39,
      49,
      53,
      55,
      59,
      `4:${int(0, 6)}`,
      color(38),
      color(48),
      color(58),
    ]);
  const several = (most, make) => Array.from({ length: int(1, most) }, make);
  return [
    [30, () => pick(WORDS)],
    [10, () => pick(UNICODE)],
    [12, () => pick(['\r\n', '\r\n', '\n', '\r', '\b', '\t', '\x0b', '\x07', '\x7f', '\0'])],
    [10, () => `${CSI}${several(3, attribute).join(';')}m`],
    [6, () => `${CSI}${int(0, rows + 1)};${int(0, cols + 1)}H`],
    [6, () => CSI + count() + pick([...'ABCDEFG`adeIZ'])],
    [5, () => CSI + count() + pick([...'@PXLMSTb'])],
    [4, () => CSI + pick(['', '', '?']) + pick(['K', '1K', '2K', 'K', 'J', '2J', '3J'])],
    // With the cursor in the last corner, this one makes xterm.js throw.
    [1, () => `${CSI}${pick([`${int(1, rows)};${int(1, 3)}`, '1;99'])}H${CSI}1J`],
    [1, () => CSI + count() + pick([' @', ' A', "'}", "'~"])],
    [1, () => pick([`${CSI}r`, `${CSI}${int(0, rows)};${int(0, rows + 1)}r`])],
    [4, () => `${CSI}?${pick(PRIVATE_MODES)}${pick(['h', 'l'])}`],
    [1, () => CSI + pick(['4h', '4l', '4l', '20h', '20l', `${int(0, 6)} q`, `${int(0, 2)}"q`, 'g', '3g'])],
    [4, () => pick([`\x1b${pick([...'78DEHM=>'])}`, CSI + pick(['s', 'u']), pick(['\x84', '\x85', '\x88'])])],
    [2, () => pick([`\x1b${pick([...'()*+'])}${pick([...'0BBAK'])}`, '\x0e', '\x0f', '\x0f', '\x1bn', '\x1b%G'])],
    [2, () => `\x1b]8;${chance(0.5) ? ';' : `${pick(['', 'id=a'])};https://example.com/${int(1, 3)}`}${end()}`],
    [1, () => `\x1b]${pick([0, 1, 2, 52, 133])};${pick(WORDS)}${pick(UNICODE)}${end()}`],
    [
      2,
      () => pick([...QUERIES, `${CSI}?${pick(PRIVATE_MODES)}$p`, `\x1bP$q${pick(['r', 'm', '"q', ' q', 'x'])}\x1b\\`]),
    ],
    [
      1,
      () =>
        pick([
          '\x1b',
          CSI,
          `${CSI}1;`,
          `${CSI}2\nC`,
          `${CSI}1?`,
          `${CSI}1é`,
          '\x1b]2;cut',
          '\x1bPq#',
          '\x1b_G',
          '\x18',
        ]),
    ],
    [0.3, () => pick(['\x1bc', `${CSI}!p`, '\x1b#8', '\x9b6n', '\x9b2C'])],
  ];
}

/** `{ cols, rows, scrollback, steps }`. A step is a Buffer or a new size. */
export function generate(random, { length, resizes }) {
  const randomSize = () => ({ cols: random.int(4, 24), rows: random.int(2, 8) });
  const size = randomSize();
  const choices = makers(random, size);
  const total = choices.reduce((sum, [weight]) => sum + weight, 0);
  const step = () => {
    if (resizes && random.chance(0.03)) return randomSize();
    let roll = random.fraction() * total;
    const [, make] = choices.find(([weight]) => (roll -= weight) < 0) ?? choices[0];
    return Buffer.from(make());
  };
  return { ...size, scrollback: random.pick([30, 1000]), steps: Array.from({ length }, step) };
}
