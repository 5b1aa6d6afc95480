import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const PAIRS = 31;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const medianOf = (rows, key) => median(rows.map((row) => row[key]));

function timed(work) {
  const start = performance.now();
  const result = work();
  return { result, ms: performance.now() - start };
}

/** Times a whole process against `node -e 0` run just before it, so that a busy machine slows both alike. */
export function ratioToNode(box, call, { before = () => {}, accept }) {
  const pairs = Array.from({ length: PAIRS + 1 }, () => {
    before();
    const node = timed(() => box.run(process.execPath, ['-e', '0']));
    const { result, ms } = timed(() => box.run(...call));
    if (!accept(result)) throw new Error(`The measured run went wrong: ${result.all}`);
    return { ratio: ms / node.ms, ms };
  }).slice(1);
  return { ratio: medianOf(pairs, 'ratio'), ms: medianOf(pairs, 'ms') };
}

/** The peak resident memory of the Node process that a call starts, in MB. */
export function peakMemory(box, [program, args, options]) {
  const [probe, report] = ['probe.cjs', 'peak'].map((name) => join(box.folder, name));
  const write = `require('node:fs').writeFileSync(${JSON.stringify(report)}, String(process.resourceUsage().maxRSS))`;
  box.write({ [probe]: `process.on('exit', () => ${write});` });
  box.run(program, args, { ...options, env: { ...options.env, NODE_OPTIONS: `--require ${probe}` } });
  return Number(readFileSync(report, 'utf8')) / 1024;
}
