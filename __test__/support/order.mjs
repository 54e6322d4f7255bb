import assert from 'node:assert/strict';

/**
 * Asserts the order that events promise, over a record that began before the first start.
 * With `finished`, also that every epoch has had its exit and every announced start its answer.
 */
export function checkOrder(events, { finished = false } = {}) {
  const lives = new Map();
  const epochs = new Set();

  events.forEach((event, index) => {
    if (!lives.has(event.id)) lives.set(event.id, { epoch: 0, running: false, offset: 0, announced: false });
    const life = lives.get(event.id);
    const must = (holds, rule) => {
      if (holds) return;
      const before = events
        .slice(0, index + 1)
        .filter(({ id }) => id === event.id)
        .slice(-12);
      assert.fail(`${rule}; the last events of this id:\n${before.map(describeEvent).join('\n')}`);
    };

    if (event.type === 'pty-started') {
      must(!life.running, 'an epoch starts only after the exit of the one before');
      must(event.epoch > life.epoch && !epochs.has(event.epoch), 'epochs rise and are never reused');
      epochs.add(event.epoch);
      Object.assign(life, { epoch: event.epoch, running: true, offset: 0, announced: false });
    } else if (event.type === 'pty-failed') {
      must(!life.running, 'pty-failed never comes inside an epoch');
      life.announced = false;
    } else if (event.type === 'session-closed') {
      must(!life.running, 'session-closed never comes inside an epoch');
      must(!life.announced, 'an announced start is answered before session-closed');
    } else {
      must(life.running && event.epoch === life.epoch, `${event.type} comes between its epoch's start and exit`);
      if (event.type === 'pty-exit') Object.assign(life, { running: false, announced: event.next === 'start' });
      if (event.type === 'pty-data') {
        must(event.offset === life.offset, `offset counts the ${life.offset} bytes before it`);
        must(event.data.length > 0, 'a chunk is never empty');
        life.offset += event.data.length;
      }
    }
  });

  for (const [id, life] of finished ? lives : []) {
    assert.ok(!life.running, `epoch ${life.epoch} of ${id} never had its exit`);
    assert.ok(!life.announced, `an announced start of ${id} was never answered`);
  }
}

/** One line for a failure's message. */
export function describeEvent({ data, ...rest }) {
  return JSON.stringify(data ? { ...rest, data: String(data.subarray(-200)) } : rest);
}
