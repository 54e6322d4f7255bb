// The far side of host.mjs.
import { loadContender } from '../contenders/index.mjs';
import { READY } from './programs.mjs';

const spawn = await loadContender(process.argv[2]);
const terminals = [];

function startOne(program) {
  return new Promise((resolve, reject) => {
    let output = '';
    const onData = (data) => (output += data).includes(READY) && resolve(output);
    const onExit = () => reject(new Error(`the program ended after printing '${output}'`));
    terminals.push(spawn(program, { onData, onExit }));
  });
}

const calls = {
  start: (program, count) => Promise.all(Array.from({ length: count }, () => startOne(program))),
  stop: () => terminals.forEach((terminal) => terminal.stop()),
};

process.on('message', async ({ call, args }) => process.send({ result: await calls[call](...args) }));
// With nobody left to end it, the host ends itself, by a way that no library can hold up.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.send({});
