// Lets a test run functions beside a supervisor, in Electron's main process or in a utility process.
const { connect } = require('node:net');
const { createInterface } = require('node:readline');

/** Takes `{ source, argument }` from the test, a line each, and answers with what `source(context, argument)` gives. */
exports.obey = (context) => {
  const socket = connect(process.env.PUPPET_SOCKET).on('error', () => {});
  createInterface(socket).on('line', async (line) => {
    const { source, argument } = JSON.parse(line);
    const answer = await (async () => ({ value: await (0, eval)(`(${source})`)(context, argument) }))().catch(
      ({ stack }) => ({ error: stack }),
    );
    socket.write(`${JSON.stringify(answer)}\n`);
  });
};
