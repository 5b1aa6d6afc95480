import { spawnSync } from 'node:child_process';
import { arch, homedir, platform, release } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { version } from '../../package.json';
import { Git } from '../git/git.ts';
import { clip, lines } from '../loop/text.ts';
import { canConfine } from '../support/confinement/confine.ts';
import { replaceFile } from '../support/files.ts';
import { nodePathFile } from '../support/node-version.ts';
import { withTempFolder } from '../support/temp.ts';
import type { Diagnosis } from './doctor.ts';

const STEP_MS = 120_000;
/** Windows starts no program without these. */
const KEPT_VARIABLES = ['PATH', 'TMPDIR', 'TEMP', 'SystemRoot', 'ComSpec', 'PATHEXT'];
const IMPORTS =
  "const test = require('node:test');\nconst assert = require('node:assert');\nconst sum = require('./sum.js');\n";
const testOf = (name: string, a: number, b: number): string =>
  `test('${name}', () => assert.equal(sum(${a}, ${b}), ${a + b}));\n`;
const BEFORE = {
  '.ralph-hooksrc.json': '{"allowUnconfined": true}',
  'sum.js': 'module.exports = (a, b) => a - b;\n',
  'sum.test.js': IMPORTS + testOf('keeps', 4, 0),
};
const AFTER = {
  'sum.js': 'module.exports = (a, b) => a + b;\n',
  'sum.test.js': BEFORE['sum.test.js'] + testOf('adds', 2, 3),
};

/** Takes a small loop to its proof, with a project and a home folder of its own, to see that all of it works here. */
export function diagnoseSampleLoop(): Diagnosis {
  const git = Git.in(dirname(__dirname)).attempt(['--version']).stdout.toString().trim();
  const confined = canConfine() ? 'confined' : 'not confined: that takes macOS, or Linux 5.5 with Perl';
  const machine = `${platform()} ${release()} ${arch()}, old code ${confined}`;
  const system = `ralph-hooks ${version}, Node ${process.versions.node}, ${git}, ${machine}`;
  const failure = withTempFolder(runSampleLoop);
  const fix = `Paste this into a bug report: ${system}`;
  const problems = failure ? [{ kind: 'sample-loop' as const, problem: failure, fix }] : [];
  return { id: 'sample-loop', name: 'A sample loop', found: `ran to its proof (${system})`, problems };
}

/** Returns the first step that fails, with its output. */
function runSampleLoop(folder: string): string | undefined {
  const [cwd, home] = [join(folder, 'project'), join(folder, 'home')];
  // As after an install, the hooks run on this Node.
  replaceFile(join(home, relative(homedir(), nodePathFile())), `${process.execPath}\n`);
  const env = {
    ...Object.fromEntries(KEPT_VARIABLES.map((name) => [name, process.env[name]])),
    HOME: home,
    USERPROFILE: home,
  };
  const run = (program: string, args: string[], input = ''): string => {
    const { stdout, stderr, error } = spawnSync(program, args, { cwd, env, input, encoding: 'utf8', timeout: STEP_MS });
    return lines(stdout, stderr, error?.message).trim();
  };
  const hook = (name: string, fields = {}): string => {
    const payload = JSON.stringify({ session_id: 'sample', cwd, ...fields });
    return platform() === 'win32'
      ? run(process.execPath, [join(__dirname, `${name}.cjs`), 'claude'], payload)
      : run('sh', [join(__dirname, '../hooks/launch.sh'), name, 'claude', 'user'], payload);
  };
  const write = (files: Record<string, string>): void => {
    for (const [name, text] of Object.entries(files)) replaceFile(join(cwd, name), text);
  };
  const verify = (files: Record<string, string>): string => {
    write(files);
    return run(process.execPath, [join(__dirname, 'cli.cjs'), 'verify']);
  };
  write(BEFORE);
  const steps: [name: string, run: () => string, expected: RegExp][] = [
    ['git init', () => run('git', ['init']), /\.git/],
    ['the prompt hook', () => hook('prompt', { prompt: '/ralph fix sum --light --verify "node --test"' }), /is armed/],
    ['the first stop', () => hook('stop'), /Not done yet/],
    [
      'verify',
      () => {
        // Where old code cannot be watched, only a failure in the worktree is proof.
        verify({ 'sum.test.js': AFTER['sum.test.js'] });
        return verify(AFTER);
      },
      /^Fixed .*"adds"/m,
    ],
    ['the last stop', () => hook('stop'), /Ralph: passed\. Proof shown by 1 test.*caught (\d) of \1 mutants/],
  ];
  for (const [name, step, expected] of steps) {
    const output = step();
    if (!expected.test(output)) return `It went wrong at ${name}, which printed: ${clip(output, 1500) || 'nothing'}`;
  }
  return undefined;
}
