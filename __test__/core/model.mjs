// What the documented rules let a caller expect of one id, given the calls that it made and the events that it saw.
import assert from 'node:assert/strict';
import { fixture, inTime, KIND, tempFile } from '../support/index.mjs';

export class IdModel {
  /** Rules that a listener saw broken; it cannot throw them at the test. */
  faults = [];
  #lock = tempFile('lock', '');
  #promises = [];
  #writes = [];
  #linesBefore;
  #asked = 0;
  /** What the latest call wants, until an event answers it: `start`, `stop` or nothing. */
  #wanted = null;
  #session = null;

  constructor(supervisor, id, random) {
    Object.assign(this, { supervisor, id, random });
    this.#linesBefore = random.pick([0, 3, 400]);
  }

  get state() {
    return this.#session?.state ?? 'closed';
  }

  #spec() {
    const { random } = this;
    const args = [fixture('numbered.sh'), this.#lock, `${this.#linesBefore}`, random.pick(['stubborn', '', '', ''])];
    const policy = { when: 'always', delayMs: random.int(0, 8), attempts: random.int(1, 3) };
    const spec = { command: 'sh', args, raw: true, graceMs: 10, restart: random.pick(['never', policy, policy]) };
    if (random.chance(0.1)) spec.resume = { command: 'no-such-program' };
    if (random.chance(0.3) && KIND === 'local') {
      const [delay, fails] = [random.int(0, 6), random.chance(0.2)];
      spec.launch = () => new Promise((answer, fail) => setTimeout(fails ? fail : answer, delay, fails ? 'no' : {}));
    }
    return spec;
  }

  #watch(session) {
    const check = (type) =>
      session.on(type, (event) => {
        const broke = (rule) => this.faults.push(`${rule}: ${type} of ${this.id} found it ${session.state}`);
        if (event.epoch && event.epoch !== session.epoch) broke('epoch agrees with the event');
        if (type === 'pty-started' && event.pid !== session.pid) broke('pid agrees with the event');
        if (session !== this.#session) {
          if (session.state !== 'closed') broke('a closed session stays closed');
        } else if (this.#wanted === 'stop') {
          if (!['stopping', 'ended'].includes(session.state)) broke('no event undoes stop()');
        } else if (this.#wanted === 'start') {
          const answered = { 'pty-started': 'running', 'pty-failed': 'ended' }[type] === session.state;
          if (answered) this.#wanted = null;
          else if (session.state !== 'starting') broke('no event undoes open() or restart()');
        }
      });
    ['pty-started', 'pty-data', 'pty-exit', 'pty-failed', 'pty-resize', 'session-closed'].forEach(check);
  }

  #wantStart() {
    assert.equal(this.state, 'starting');
    this.#asked += 1;
    this.#wanted = 'start';
  }

  open() {
    const before = this.state;
    const session = this.supervisor.open(this.id, this.#spec());
    assert.equal(session === this.#session, before !== 'closed');
    if (before === 'closed') this.#watch((this.#session = session));
    if (['closed', 'ended', 'stopping'].includes(before)) this.#wantStart();
    else assert.equal(this.state, before);
  }

  restart() {
    if (!this.#session) return;
    this.#promises.push(this.#session.restart({ mode: this.random.pick(['fresh', 'resume']) }));
    this.#wantStart();
  }

  stop() {
    if (!this.#session) return;
    const before = this.state;
    this.#promises.push(this.#session.stop(), this.#session.ended());
    assert.equal(this.state, before === 'ended' ? 'ended' : 'stopping');
    this.#wanted = 'stop';
  }

  close() {
    if (!this.#session) return;
    this.#promises.push(this.#session.close());
    assert.deepEqual([this.#session.state, this.supervisor.get(this.id)], ['closed', undefined]);
    this.#session = null;
  }

  write(suffix = '') {
    const session = this.#session;
    if (!session) return;
    const line = `${this.#writes.length}${suffix}`;
    const accepted = session.write(`${line}\n`);
    if (['stopping', 'ended'].includes(this.state)) assert.equal(accepted, false);
    if (this.#wanted === 'start') assert.equal(accepted, true);
    // Input belongs to the process that is running or has been asked for, which is the one that started() names.
    const owner = accepted
      ? session.started().then(
          ({ epoch }) => epoch,
          () => 'no process',
        )
      : 'refused';
    this.#writes.push({ line, owner });
  }

  exit() {
    this.write(' exit');
  }

  kill() {
    const sent = this.#session?.signal('SIGKILL');
    if (['waiting', 'ended'].includes(this.state)) assert.equal(sent, false);
  }

  resize() {
    const [cols, rows] = [this.random.int(1, 200), this.random.int(1, 60)];
    this.#session?.resize(cols, rows);
    if (this.#session) assert.deepEqual([this.#session.cols, this.#session.rows], [cols, rows]);
  }

  /** Resolves once a start that is on its way has been answered. */
  async settle() {
    if (this.state === 'starting') await inTime(Promise.allSettled([this.#session.started()]), 'a start');
  }

  /** Closes the id, and checks everything that happened under it. Resolves with how many lines of input were echoed. */
  async verify(log) {
    const { id } = this;
    this.close();
    await inTime(Promise.allSettled(this.#promises), `the promises of ${id}`);
    const owners = await inTime(Promise.all(this.#writes.map(({ owner }) => owner)), `the starts of ${id}`);
    assert.deepEqual(this.faults, []);

    const starts = log.all('pty-started', { id });
    const announced = log.all('pty-exit', { id, cause: 'exited', next: 'start' }).length;
    const answers = starts.length + log.all('pty-failed', { id }).length;
    assert.ok(answers <= this.#asked + announced, 'a start nobody asked for');
    let echoed = 0;
    for (const { epoch, pid } of starts) {
      const input = this.#writes.filter((_, index) => owners[index] === epoch).map(({ line }) => `${pid} in ${line}\n`);
      const greeting = Array.from({ length: this.#linesBefore }, (_, index) => `${pid} out ${index + 1}\n`);
      const last = input.findIndex((line) => line.endsWith('exit\n'));
      const whole = [...greeting, ...(last < 0 ? input : input.slice(0, last + 1))].join('');
      // The shell reports a child of its own that a signal ended.
      const text = log.text({ epoch }).replace(/^(Terminated|Hangup|Killed)\n/m, '');
      const exitedByItself = log.all('pty-exit', { epoch })[0].exitCode === 1;
      assert.equal(text, exitedByItself ? whole : whole.slice(0, text.length), `the output of epoch ${epoch} of ${id}`);
      echoed += text.split(' in ').length - 1;
    }
    return echoed;
  }
}
