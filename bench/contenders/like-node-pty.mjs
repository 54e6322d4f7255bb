/** The adapter for a library with node-pty's surface. */
export function adapt(library) {
  return ({ command, args, cols, rows, encoding = null }, { onData, onExit }) => {
    const pty = library.spawn(command, args, { cols, rows, encoding });
    const exited = new Promise((resolve) => pty.onExit(resolve)).then(onExit);
    pty.onData(onData);
    return {
      write: (text) => pty.write(text),
      stop() {
        pty.kill();
        return exited;
      },
    };
  };
}
