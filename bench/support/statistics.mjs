/** The value that `share` of the samples lie below, interpolated between neighbours. */
export function percentile(samples, share) {
  const sorted = [...samples].sort((a, b) => a - b);
  const rank = share * (sorted.length - 1);
  const below = sorted[Math.floor(rank)];
  return below + (sorted[Math.ceil(rank)] - below) * (rank % 1);
}

export const median = (samples) => percentile(samples, 0.5);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
