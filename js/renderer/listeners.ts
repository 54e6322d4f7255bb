/** A listener that throws is an uncaught error, as with any event, and the messages after it are still handled. */
export function callListener<Value>(listener: (value: Value) => unknown, value: Value): unknown {
  try {
    return listener(value);
  } catch (error) {
    return throwLater(error);
  }
}

export function throwLater(error: unknown): void {
  queueMicrotask(() => {
    throw error;
  });
}
