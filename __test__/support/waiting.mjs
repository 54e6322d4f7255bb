import { setTimeout as sleep } from 'node:timers/promises';

/** How long any wait lasts before it fails. Only a broken product takes this long, even on a loaded machine. */
export const PATIENCE_MS = Number(process.env.PTYVISOR_TEST_PATIENCE_MS ?? 60_000);

/** `promise`, or an error that says what never came. `what` is a string, or a function that gives one. */
export async function inTime(promise, what) {
  const late = new Error(); // Made now, so that its stack names the waiting test.
  let timer;
  const deadline = new Promise((_, reject) => {
    timer = setTimeout(() => {
      late.message = `gave up waiting for ${typeof what === 'function' ? what() : what}`;
      reject(late);
    }, PATIENCE_MS);
  });
  try {
    return await Promise.race([promise, deadline]);
  } finally {
    clearTimeout(timer);
  }
}

/** The first truthy answer of `probe`. For what raises no event, such as a file or another process's state. */
export async function until(probe, what = String(probe)) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const answer = await probe();
    if (answer) return answer;
    if (performance.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(10);
  }
}

/** Blocks the JavaScript thread, without using the CPU. */
export function block(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Waits on something that grows: `changed()` makes every pending `when(probe)` look again. */
export class Watch {
  #looks = new Set();

  changed() {
    for (const look of this.#looks) look();
  }

  async when(probe, what) {
    let look;
    const found = new Promise((resolve) => {
      look = () => {
        const answer = probe();
        if (answer) resolve(answer);
      };
    });
    this.#looks.add(look);
    look();
    try {
      return await inTime(found, what);
    } finally {
      this.#looks.delete(look);
    }
  }
}
