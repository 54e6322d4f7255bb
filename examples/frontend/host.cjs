// The other side of the front end, for both examples: their command line, and what the page may do.
const { parseArgs } = require('node:util');

/** The example's own `--flags` come first. From the first other word on, it is the command to run. */
function readCommandLine(words, options, usage) {
  const { tokens } = parseArgs({ args: words, options, strict: false, tokens: true });
  const start = tokens.find(({ kind }) => kind === 'positional')?.index ?? words.length;
  const [command, ...args] = words.slice(start);
  try {
    const flags = parseArgs({ args: words.slice(0, start), options }).values;
    // npm runs a script in the package's folder, and says here where it was called.
    return { flags, launch: { command, args, cwd: process.env.INIT_CWD } };
  } catch (error) {
    console.error(`${error.message}\nusage: ${usage}`);
    process.exit(2);
  }
}

/** The page may open any id, but only this side says what runs under it. */
function grantConversations(supervisor, spec) {
  return {
    sessions: () => true,
    open() {
      const number = Math.max(0, ...supervisor.list().map(({ metadata }) => metadata?.number ?? 0)) + 1;
      return { ...spec, restart: 'on-failure', metadata: { number, name: `Conversation ${number}` } };
    },
  };
}

module.exports = { readCommandLine, grantConversations };
