import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Recorder, supervise, tempDir, until } from '../../support/index.mjs';
import { Xterm } from './xterm.mjs';

const SCRIPT = 'exec 3<&0; cat <&3 >>"$2" & exec cat "$1"';
const MARK = '<all read>';

/** A real process that prints exactly what the test tells it to, and keeps what is typed to it. */
export class Puppet {
  #printed = 0;
  #taken = 0;

  static async open(t, spec = {}) {
    const folder = tempDir();
    const [output, input] = [join(folder, 'output'), join(folder, 'input')];
    execFileSync('mkfifo', [output]);
    // Open for reading too, so that the pipe outlasts each process.
    const pipe = await open(output, 'r+');
    t.after(() => pipe.close());
    const supervisor = await supervise(t);
    const session = supervisor.open('puppet', {
      command: 'sh',
      args: ['-c', SCRIPT, 'sh', output, input],
      raw: true,
      ...spec,
    });
    const puppet = Object.assign(new Puppet(), { supervisor, session, pipe, input });
    session.on('pty-started', () => (puppet.#printed = 0));
    await session.started();
    return puppet;
  }

  /** Prints strings and Buffers, and resizes for each size among them. Resolves with the snapshot after the last. */
  async show(...steps) {
    // The pipe would overtake calls that are still queued for the session.
    let snapshot = await this.session.snapshot();
    for (const step of steps) {
      if (step.cols) this.session.resize(step.cols, step.rows);
      else await this.pipe.writeFile(step).then(() => (this.#printed += Buffer.byteLength(step)));
      await until(async () => (snapshot = await this.session.snapshot()).offset === this.#printed, 'the output');
    }
    return snapshot;
  }

  /** What the process has been sent since the last call. */
  async typed() {
    this.session.write(MARK);
    const unseen = () => (existsSync(this.input) ? readFileSync(this.input, 'utf8').slice(this.#taken) : '');
    const text = await until(() => unseen().endsWith(MARK) && unseen(), 'the input');
    this.#taken += text.length;
    return text.slice(0, -MARK.length);
  }
}

/** An xterm.js that follows a session as a renderer's does, and types its answers back. */
export class View extends Recorder {
  constructor(session) {
    super();
    this.detach = session.attach((event) => {
      if (event.type === 'pty-snapshot') this.xterm = new Xterm(event);
      if (event.type === 'pty-snapshot') this.xterm.terminal.onData((answer) => session.write(answer));
      if (event.type === 'pty-resize') this.xterm.play(event);
      if (event.data) this.xterm.play(event.data);
      this.add(event);
    });
  }

  static async attach(session) {
    const view = new View(session);
    await view.event('pty-snapshot');
    return view;
  }

  shows(text) {
    return this.when(() => this.xterm?.text().includes(text), `the view to show ${text}`);
  }
}
