// The scenes, which are the same for every contender. Each timing ends when xterm.js has drawn the awaited line.
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { VIEWS } from './views.mjs';

const port = new Promise((resolve) => addEventListener('message', ({ ports }) => resolve(ports[0])));
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let shown;
let bytesWritten = 0;
let onDrawn = () => {};

function createTerminal() {
  const terminal = new Terminal();
  const write = terminal.write.bind(terminal);
  terminal.write = (data, then) => {
    bytesWritten += data.length;
    write(data, then);
  };
  terminal.onRender(() => terminal === shown && onDrawn());
  return terminal;
}

function cursorLine() {
  const { active } = shown.buffer;
  return active.getLine(active.baseY + active.cursorY).translateToString(true);
}

const drawn = (holds) => new Promise((resolve) => (onDrawn = () => holds(cursorLine()) && resolve()));

/** The milliseconds from typing `input` until a frame whose cursor line satisfies `holds`. */
async function timeAnswer(input, holds) {
  const answered = drawn(holds);
  const began = performance.now();
  shown.input(input);
  await answered;
  return performance.now() - began;
}

/** Without it, each step would begin just after a frame, and be timed to the next one whatever it cost. */
const leaveTheBeat = (step) => sleep(30 + ((step * 7) % 17));

let steps = 0;

const SCENES = {
  /** The program prints its output, and then the line that it was given. */
  print: (step) => timeAnswer(`end ${step}\r`, (line) => line === `end ${step}`),
  async interrupt() {
    shown.input('yes\r');
    await sleep(500);
    return timeAnswer('\x03', (line) => line.endsWith('>'));
  },
  async echo(step) {
    await leaveTheBeat(step);
    const { length } = cursorLine();
    return timeAnswer('k', (line) => line.length > length);
  },
  async replace(step) {
    await leaveTheBeat(step);
    const old = shown;
    return timeAnswer('\r', (line) => shown !== old && line === '>');
  },
};

globalThis.rig = {
  async show(contender, url) {
    const element = document.body.appendChild(document.createElement('div'));
    element.style.cssText = 'width: 1100px; height: 700px';
    const ready = drawn((line) => line === '>');
    const onShow = (terminal) => {
      shown = terminal;
      onDrawn();
    };
    await VIEWS[contender](url ?? (await port), element, { createTerminal, onShow });
    await ready;
  },
  warmUp: (name) => SCENES[name](++steps),
  async play(name, count) {
    const before = bytesWritten;
    const timings = [];
    while (timings.length < count) timings.push(await SCENES[name](++steps));
    return { timings, bytesWritten: bytesWritten - before };
  },
};
