// Timings of any contender, given its `spawn`.
import { setTimeout as sleep } from 'node:timers/promises';
import { mainThreadCpuMs } from './proc.mjs';
import { echoer } from './programs.mjs';
import { openMany, stopAll } from './terminal.mjs';

/** The wall time of `work`, and what it cost the JavaScript thread. */
export async function timed(work) {
  const cpuBefore = mainThreadCpuMs();
  const began = performance.now();
  const result = await work();
  const wallMs = performance.now() - began;
  return { result, wallMs, cpuMs: mainThreadCpuMs() - cpuBefore };
}

/** Times `count` flooders, already started, from their signal to their last byte. */
export async function timeFlood(spawn, { program, bytes }, count) {
  const sessions = await openMany(spawn, program, count);
  const setOff = ({ terminal, receive }) => {
    terminal.write('\n');
    return receive(bytes);
  };
  const timing = await timed(() => Promise.all(sessions.map(setOff)));
  await stopAll(sessions);
  return timing;
}

/** Each key's time from `write` to the listener, in milliseconds. */
export async function timeEchoes(spawn, keys, pauseMs) {
  const [{ terminal, receive }] = await openMany(spawn, echoer, 1);
  const timings = [];
  while (timings.length < keys) {
    if (pauseMs > 0) await sleep(pauseMs);
    const echoed = receive(1);
    const began = performance.now();
    terminal.write('k');
    await echoed;
    timings.push(performance.now() - began);
  }
  await terminal.stop();
  return timings;
}
