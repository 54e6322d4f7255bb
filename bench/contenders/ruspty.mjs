import { Pty } from '@replit/ruspty';

export function spawn({ command, args, cols, rows, encoding }, { onData, onExit }) {
  let pty;
  const exited = new Promise((resolve) => {
    pty = new Pty({ command, args, size: { cols, rows }, onExit: resolve });
  }).then(onExit);
  if (encoding) pty.read.setEncoding(encoding);
  pty.read.on('data', onData);
  return {
    write: (text) => pty.write.write(text),
    stop() {
      // ruspty has no call that ends the program, so this sends what the other peers' `kill()` does.
      process.kill(pty.pid, 'SIGHUP');
      pty.close();
      return exited;
    },
  };
}
