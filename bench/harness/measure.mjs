// One measurement, alone in its process. Run by hand, as under a profiler, it prints its figures:
//   node bench/harness/measure.mjs SUITE CASE CONTENDER
import { loadSuite } from './suites.mjs';

const [suite, name, contender] = process.argv.slice(2);
const spec = (await loadSuite(suite)).cases[name];
if (!process.send) await spec.prepare?.();
const figures = await spec.measure(contender);

// Some peers keep the event loop alive after their last terminal has closed.
const exit = () => process.exit();
if (process.send) process.send(figures, exit);
else process.stdout.write(`${JSON.stringify(figures)}\n`, exit);
