/** `randomFrom` the test's own seed, or from PTYVISOR_TEST_SEED. */
export const seeded = (seed) => randomFrom(Number(process.env.PTYVISOR_TEST_SEED ?? seed));

/** A repeatable random source. */
export function randomFrom(seed) {
  let counter = seed >>> 0;

  /** From 0 up to, but not including, 1: a counter passed through an integer hash. */
  function fraction() {
    counter = (counter + 0x9e3779b9) >>> 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
  /** From `low` to `high`, both included. */
  const int = (low, high) => low + Math.floor(fraction() * (high - low + 1));

  return {
    seed,
    fraction,
    int,
    chance: (probability) => fraction() < probability,
    pick: (items) => items[int(0, items.length - 1)],
    bytes: (length) => Buffer.alloc(length).map(() => int(0, 255)),
  };
}
