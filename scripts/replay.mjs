// Replays a repository's commits as light loops, to measure `proof` and the findings on honest work.
// Each commit is also run without ralph-hooks, by exit code alone, so that the product does not grade itself.
import { cpSync, existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { CLI, Sandbox } from '../test/support/sandbox.mjs';

const repeated = (value, earlier = []) => [...earlier, value];
function wholeNumber(value) {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('Give a whole number, such as 20.');
  return Number(value);
}

const program = new Command('replay')
  .argument('<repository>', 'a checkout with its dependencies installed; it is only read')
  .requiredOption('--check <command>', 'the command that runs its tests')
  .option('--range <revisions>', 'the history to choose from, such as v1.0..HEAD', 'HEAD')
  .option('--count <n>', 'choose from only the latest n commits of the range', wholeNumber)
  .option('--fixes <n>', 'replay at most n fixes that add a test, evenly spread', wholeNumber)
  .option('--others <n>', 'replay at most n other commits, evenly spread', wholeNumber)
  .option('--only <commit>', 'replay this commit, in place of a range; repeatable', repeated)
  .option('--path <folder>', "put a folder first on PATH, absolute or from the project's top; repeatable", repeated)
  .option('--setup <command>', 'run this once in the clone, before the first commit')
  .option('--timeout <seconds>', 'the limit for one run of the check', wholeNumber, 120)
  .option('--cache <file>', 'remember the direct runs here, since they do not depend on ralph-hooks')
  .option('--cli <file>', 'the build of ralph-hooks to measure', CLI)
  .option('--json <file>', 'write the rows and the totals here too')
  .addHelpText('after', '\nExample:\n  node scripts/replay.mjs ../parser --check "npm test" --count 100')
  .parse();
const options = program.opts();

// Deliberately not the product's own rule for what a test file is.
const TEST_SIDE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|fixtures)\/|[._](test|spec)\.|(^|\/)(test_[^/]*|conftest\.py|(jest|vitest)\.config\.\w+)$/;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt)$/;
const FIX_SUBJECT = /\b(fix|fixes|fixed|bug)\b/i;

const box = new Sandbox();

/** Commits by people, with one parent, that change something. The newest comes first. */
function history(repository) {
  const revisions = options.only ? ['--no-walk', ...options.only] : [`-n${options.count ?? -1}`, options.range];
  const flags = ['--min-parents=1', '--max-parents=1', '--no-renames', '--numstat', '-z'];
  const log = box.git('-C', repository, 'log', ...flags, '--format=%x01%H%x00%P%x00%an%x00%s', ...revisions, '--');
  return log
    .split('\x01')
    .slice(1)
    .flatMap((entry) => {
      const [commit, parent, author, subject, ...stats] = entry.split('\0');
      const files = stats.flatMap((line) => {
        const [, added, removed, path] = /^\n?(\S+)\t(\S+)\t(.+)$/s.exec(line) ?? [];
        return path ? { path, growth: Number(added) - Number(removed) || 0, isTest: TEST_SIDE.test(path) } : [];
      });
      if (author.endsWith('[bot]') || files.length === 0) return [];
      return { commit, parent, subject, files, kind: isFixWithTest(subject, files) ? 'fix' : 'other' };
    });
}

function isFixWithTest(subject, files) {
  const testGrowth = files.reduce((sum, { isTest, growth }) => sum + (isTest ? growth : 0), 0);
  return FIX_SUBJECT.test(subject) && testGrowth > 0 && files.some(({ isTest, path }) => !isTest && SOURCE.test(path));
}

function choose(commits) {
  const spread = (kind, limit = commits.length) => {
    const all = commits.filter((commit) => commit.kind === kind);
    const count = Math.min(limit, all.length);
    return Array.from({ length: count }, (_, index) => all[Math.floor((index * all.length) / count)]);
  };
  return [...spread('fix', options.fixes), ...spread('other', options.others)];
}

/** Clones the repository with a copy of its ignored files, and returns their patterns. */
function clone(repository) {
  box.git('clone', '-q', '--shared', repository, '.');
  const listing = box.git('-C', repository, 'ls-files', '-z', '-oi', '--exclude-standard', '--directory');
  const ignored = listing.split('\0').filter((path) => path && !/__pycache__|\.ralph-hooks/.test(path));
  // A workspace's links are relative, so as they are they lead to the clone's own packages.
  const copying = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
  const tops = ignored.filter(
    (path) => !ignored.some((top) => top !== path && top.endsWith('/') && path.startsWith(top)),
  );
  for (const path of tops) cpSync(join(repository, path), box.path(path), copying);
  // An editable install and a venv's scripts name the original by its full path, and would run its code in silence.
  const naming = tops.length > 0 ? box.run('grep', ['-rlIF', '--', repository, ...tops]).stdout : '';
  for (const path of naming.split('\n').filter(Boolean)) {
    box.write({ [path]: box.read(path).replaceAll(repository, box.project) });
  }
  if (options.setup) {
    const { code, all } = box.run('sh', ['-c', options.setup]);
    if (code !== 0) throw new Error(`--setup exited with ${code}:\n${all}`);
  }
  const patterns = box
    .git('ls-files', '-z', '-oi', '--exclude-standard', '--directory')
    .split('\0')
    .flatMap((path) => (path ? `/${path}` : []));
  // An older .gitignore may not name them.
  box.write({ '.git/info/exclude': `${patterns.join('\n')}\n` });
  return patterns;
}

function checkOut(commit, kept) {
  box.git('checkout', '-qf', '--detach', commit);
  box.git('clean', '-qffdx', ...kept.flatMap((pattern) => ['-e', pattern]));
}

const cache = options.cache && existsSync(options.cache) ? JSON.parse(readFileSync(options.cache, 'utf8')) : {};

/** Runs the check on the code of one commit with the test side of another: `green` or `red`. */
async function runDirectly({ code, tests }, files, kept) {
  const testFiles = files.filter(({ isTest }) => isTest).map(({ path }) => `:(literal)${path}`);
  const isMixed = code !== tests && testFiles.length > 0;
  const key = `${code} ${isMixed ? tests : code} ${options.check}`;
  if (cache[key]) return cache[key];
  checkOut(code, kept);
  if (isMixed) box.git('restore', '--source', tests, '--staged', '--worktree', '--', ...testFiles);
  const { child, done } = box.start('sh', ['-c', options.check], { detached: true });
  // The test of a fix for an endless loop never ends on the old code.
  const timer = setTimeout(() => process.kill(-child.pid, 'SIGKILL'), options.timeout * 1000);
  const { code: exitCode } = await done;
  clearTimeout(timer);
  // A busy machine also runs out of time, so that is not remembered.
  if (exitCode === null) return 'red';
  cache[key] = exitCode === 0 ? 'green' : 'red';
  if (options.cache) writeFileSync(options.cache, JSON.stringify(cache, null, 1));
  return cache[key];
}

/** Starts a loop on the parent, makes the commit's change as uncommitted work, and verifies it once. */
async function runLoop({ commit, parent }, kept) {
  const ralph = async (allowed, ...args) => {
    const result = await box.start(process.execPath, [resolve(options.cli), ...args]).done;
    if (!allowed.includes(result.code)) throw new Error(`${args[0]} exited with ${result.code}: ${result.all.trim()}`);
    return result;
  };
  checkOut(parent, kept);
  box.remove(join(box.home, '.local/share/ralph-hooks'));
  await ralph([0], 'start', 'replay a commit', '--light', '--verify', options.check);
  box.git('read-tree', '-u', '--reset', commit);
  box.git('reset', '-q');
  const began = Date.now();
  const verify = await ralph([0, 1], 'verify', '--timeout', String(options.timeout));
  const seconds = (Date.now() - began) / 1000;
  const { proof, proof_reason, tests, findings, gates } = (await ralph([0], 'status', '--json')).json;
  if (!gates.find(({ name }) => name === 'checks').ok) throw new Error(`red only under verify: ${verify.all.trim()}`);
  return { proof: proof ?? 'absent', proof_reason, tests, findings, seconds };
}

async function replay(change, kept) {
  const { commit, parent, kind, subject, files } = change;
  const row = { commit: commit.slice(0, 10), kind, subject };
  const run = (code, tests) => runDirectly({ code, tests }, files, kept);
  // Where the suite is red by itself, an exit code tells nothing about the commit's tests.
  if ((await run(commit, commit)) === 'red' || (await run(parent, parent)) === 'red') return { ...row, left_out: true };
  row.new_tests_on_old_code = await run(parent, commit);
  const failed = (error) => ({ proof: 'error', proof_reason: error.message, findings: [] });
  Object.assign(row, await runLoop(change, kept).catch(failed));
  if (row.findings.length > 0) row.old_tests_on_new_code = await run(commit, parent);
  return row;
}

const isShownWrongly = (row) => row.proof === 'shown' && row.new_tests_on_old_code === 'green';

function lineOf(row) {
  const { commit, kind, subject, proof, proof_reason, findings } = row;
  if (row.left_out) return `${commit} ${kind.padEnd(5)} left out: the suite is red here or on the parent`;
  const direct = `${row.new_tests_on_old_code.padEnd(5)} ${(row.old_tests_on_new_code ?? '-').padEnd(5)}`;
  const verdict = (isShownWrongly(row) ? 'WRONG' : proof).padEnd(9);
  const notes = [
    ...(['unknown', 'error'].includes(proof) ? [proof_reason] : []),
    ...findings.map((finding) => `${finding.kind}: ${JSON.stringify(finding.items)}`),
  ];
  const head = `${commit} ${kind.padEnd(5)} ${direct} ${verdict} ${subject.slice(0, 70)}`;
  return [head, ...notes.map((note) => `    ${String(note).slice(0, 200)}`)].join('\n');
}

function totalsOf(all) {
  const rows = all.filter((row) => !row.left_out);
  const fixes = rows.filter(({ kind }) => kind === 'fix');
  const hasTestsChanged = ({ findings }) => findings.some(({ kind }) => kind === 'tests-changed');
  return {
    replayed: rows.length,
    left_out: all.length - rows.length,
    errors: rows.filter(({ proof }) => proof === 'error').length,
    fixes: fixes.length,
    fixes_red_on_old_code: fixes.filter((row) => row.new_tests_on_old_code === 'red').length,
    fixes_shown: fixes.filter((row) => row.proof === 'shown' && !isShownWrongly(row)).length,
    fixes_unknown: fixes.filter(({ proof }) => proof === 'unknown').length,
    shown_wrongly: rows.filter(isShownWrongly).length,
    with_findings: rows.filter(({ findings }) => findings.length > 0).length,
    // Whether a finding of another kind is true takes a reading of the commit.
    tests_changed_untrue: rows.filter((row) => hasTestsChanged(row) && row.old_tests_on_new_code === 'green').length,
  };
}

try {
  const repository = realpathSync(program.args[0]);
  const changes = choose(history(repository));
  box.env.PATH = [...(options.path ?? []).map((folder) => box.path(folder)), box.env.PATH].join(':');
  const kept = clone(repository);
  console.log('commit, kind, its tests on the old code, the old tests on its code, proof, subject');
  const rows = [];
  for (const change of changes) {
    rows.push(await replay(change, kept));
    console.log(lineOf(rows.at(-1)));
  }
  const totals = totalsOf(rows);
  console.log(JSON.stringify(totals, null, 2));
  if (options.json) writeFileSync(options.json, `${JSON.stringify({ check: options.check, totals, rows }, null, 2)}\n`);
  process.exitCode = totals.errors + totals.shown_wrongly > 0 || totals.replayed === 0 ? 1 : 0;
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
} finally {
  box.dispose();
}
