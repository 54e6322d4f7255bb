// Every library sits behind one function, in the file of its name:
//
//   spawn({ command, args, cols, rows }, { onData(buffer), onExit() }) -> { write(text), stop() }
//
// `stop` ends the program in the library's ordinary way, and resolves when the library reports the exit.
// Output stays in Buffers, which is the fastest form of each of them.

export const LIBRARIES = ['ptyvisor', 'node-pty', 'zigpty', 'ruspty'];

export const loadContender = async (name) => (await import(`./${name}.mjs`)).spawn;
