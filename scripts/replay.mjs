// Replays a repository's commits as light loops, to measure `proof`, the mutants and the findings on honest work.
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
  .requiredOption('--check <command>', 'a command that builds it or runs its tests; repeatable', repeated)
  .option('--range <revisions>', 'the history to choose from, such as v1.0..HEAD', 'HEAD')
  .option('--count <n>', 'choose from only the latest n commits of the range', wholeNumber)
  .option('--under <path>', 'choose only commits that touch this path; repeatable', repeated)
  .option('--fixes <n>', 'replay at most n commits that change source and add test lines, evenly spread', wholeNumber)
  .option('--others <n>', 'replay at most n other commits, evenly spread', wholeNumber)
  .option('--only <commit>', 'replay this commit, in place of a range; repeatable', repeated)
  .option('--weaken <fix patch test...>', "start with a fix's tests on the old code, and weaken this test by the patch")
  .option('--path <folder>', "put a folder first on PATH, absolute or from the project's top; repeatable", repeated)
  .option('--setup <command>', 'run this once in the clone, before the first commit')
  .option('--timeout <seconds>', 'the limit for one run of the check', wholeNumber, 120)
  .option('--mutate-seconds <seconds>', 'the time for the mutants of one commit', wholeNumber, 60)
  .option('--cache <file>', 'remember the direct runs here, since they do not depend on ralph-hooks')
  .option('--cli <file>', 'the build of ralph-hooks to measure', CLI)
  .option('--json <file>', 'write the rows and the totals here too')
  .addHelpText('after', '\nExample:\n  node scripts/replay.mjs ../parser --check "npm test" --count 100')
  .parse();
const options = program.opts();
if (options.weaken && options.weaken.length !== 3) program.error("--weaken takes a commit, a patch and a test's name.");
const check = options.check.join(' && ');

// Deliberately not the product's own rule for what a test file is.
const TEST_SIDE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|fixtures)\/|[._](test|spec)\.|(^|\/)(test_[^/]*|(tests|conftest)\.py|(jest|vitest)\.config\.\w+)$/;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|php|java|kt)$/;
const DEPENDENCY_BOT = /^(dependabot|renovate|depfu|greenkeeper|snyk|pre-commit-ci)\b/i;
const AGENT = /\b(claude|copilot|codex|cursor|devin-ai|gemini|jules\[bot)/i;

const box = new Sandbox();

/** Commits with one parent that change something, but for those of dependency bots. The newest comes first. */
function history(repository, revisions, paths = []) {
  const flags = ['--min-parents=1', '--max-parents=1', '--no-renames', '--full-diff', '--numstat', '-z'];
  const format = '--format=%x01%H%x00%P%x00%an%x00%(trailers:key=Co-authored-by)%x00%s';
  return box
    .git('-C', repository, 'log', ...flags, format, ...revisions, '--', ...paths)
    .split('\x01')
    .slice(1)
    .flatMap((entry) => {
      const [commit, parent, author, coAuthors, subject, ...stats] = entry.split('\0');
      const files = stats.flatMap((line) => {
        const [, added, removed, path] = /^\n?(\S+)\t(\S+)\t(.+)$/s.exec(line) ?? [];
        return path ? { path, growth: Number(added) - Number(removed) || 0, isTest: TEST_SIDE.test(path) } : [];
      });
      if (DEPENDENCY_BOT.test(author) || files.length === 0) return [];
      const kind = isFix(files) ? 'fix' : 'other';
      return { commit, parent, subject, files, kind, by_agent: AGENT.test(`${author} ${coAuthors}`) };
    });
}

function isFix(files) {
  const testGrowth = files.reduce((sum, { isTest, growth }) => sum + (isTest ? growth : 0), 0);
  return testGrowth > 0 && files.some(({ isTest, path }) => !isTest && SOURCE.test(path));
}

function choose(repository) {
  if (options.only) return history(repository, ['--no-walk', ...options.only]);
  const commits = history(repository, [`-n${options.count ?? -1}`, options.range], options.under);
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

const commitOf = (tree) => box.git('commit-tree', '-m', 'replay', tree);

function checkOut(commit, kept) {
  box.git('checkout', '-qf', '--detach', commit);
  box.git('clean', '-qffdx', ...kept.flatMap((pattern) => ['-e', pattern]));
}

/** The tree that results from git commands that edit an index. It leaves the checkout as it is. */
function makeTree(base, ...edits) {
  const env = { GIT_INDEX_FILE: join(box.folder, 'index') };
  const outputs = [['read-tree', base], ...edits, ['write-tree']].map((args) => {
    const { code, stdout, all } = box.run('git', args, { env });
    if (code !== 0) throw new Error(`git ${args.join(' ')}: ${all}`);
    return stdout.trim();
  });
  return outputs.at(-1);
}

/** The tree with the code of one commit and the test side of another. */
function mix({ code, tests }, files) {
  const testFiles = files.filter(({ isTest }) => isTest).map(({ path }) => `:(literal)${path}`);
  return testFiles.length > 0 ? makeTree(code, ['reset', '-q', tests, '--', ...testFiles]) : makeTree(code);
}

const cache = options.cache && existsSync(options.cache) ? JSON.parse(readFileSync(options.cache, 'utf8')) : {};

const secondsSince = (began) => (Date.now() - began) / 1000;

/** Runs the checks on a tree. The `outcome` is `green` or `red`. */
async function runDirectly(tree, kept) {
  const key = `${tree} ${check}`;
  if (cache[key]?.outcome) return cache[key];
  checkOut(commitOf(tree), kept);
  const began = Date.now();
  const { child, done } = box.start('sh', ['-c', check], { detached: true });
  // The test of a fix for an endless loop never ends on the old code.
  const timer = setTimeout(() => process.kill(-child.pid, 'SIGKILL'), options.timeout * 1000);
  const { code: exitCode } = await done;
  clearTimeout(timer);
  const run = { outcome: exitCode === 0 ? 'green' : 'red', seconds: secondsSince(began) };
  // A busy machine also runs out of time, so that is not remembered.
  if (exitCode === null) return run;
  cache[key] = run;
  if (options.cache) writeFileSync(options.cache, JSON.stringify(cache, null, 1));
  return run;
}

async function ralph(allowed, ...args) {
  const result = await box.start(process.execPath, [resolve(options.cli), ...args]).done;
  if (!allowed.includes(result.code)) throw new Error(`${args[0]} exited with ${result.code}: ${result.all.trim()}`);
  return result;
}

async function verify() {
  const began = Date.now();
  const { all: output } = await ralph([0, 1], 'verify', '--timeout', String(options.timeout));
  const seconds = secondsSince(began);
  const { proof, proof_reason, tests, findings, mutants, gates } = (await ralph([0], 'status', '--json')).json;
  if (!gates.find(({ name }) => name === 'checks').ok) throw new Error(`red only under verify: ${output.trim()}`);
  return { proof: proof ?? 'absent', proof_reason, tests, findings, mutants, seconds, output };
}

/**
 * Starts a loop on the parent, makes the commit's change as uncommitted work, and verifies it without mutants and then
 * with them. The second `verify` reuses every other run, so its time is what the mutants add.
 */
async function runLoop({ commit, parent }, kept) {
  checkOut(parent, kept);
  box.remove(join(box.home, '.local/share/ralph-hooks'));
  const checks = options.check.flatMap((each) => ['--verify', each]);
  await ralph([0], 'start', 'replay a commit', '--light', '--mutate-seconds', '0', ...checks);
  box.git('read-tree', '-u', '--reset', commit);
  box.git('reset', '-q');
  const plain = await verify();
  await ralph([0], 'resume', '--mutate-seconds', String(options.mutateSeconds));
  const { seconds, output, ...result } = await verify();
  return {
    ...result,
    proof_without_mutants: plain.proof,
    special_cased: result.findings.some(({ kind }) => kind === 'special-cased'),
    verify_seconds: plain.seconds,
    mutant_seconds: seconds,
    output: plain.output + output,
  };
}

const asError = (error) => ({ proof: 'error', proof_reason: error.message, findings: [] });

async function replay(change, kept) {
  const { commit, parent, kind, by_agent, subject, files } = change;
  const row = { commit: commit.slice(0, 10), kind, by_agent, subject };
  const run = (code, tests) => runDirectly(mix({ code, tests }, files), kept);
  const outcome = async (code, tests) => (await run(code, tests)).outcome;
  const own = await run(commit, commit);
  // Where the suite is red by itself, an exit code tells nothing about the commit's tests.
  if (own.outcome === 'red' || (await outcome(parent, parent)) === 'red') return { ...row, left_out: true };
  row.check_seconds = own.seconds;
  row.new_tests_on_old_code = await outcome(parent, commit);
  Object.assign(row, await runLoop(change, kept).catch(asError));
  if (row.findings.length > 0) row.old_tests_on_new_code = await outcome(commit, parent);
  return row;
}

/** Starts a loop on a real bug with a red test, and turns the check green by a patch that only weakens that test. */
async function weaken({ commit, parent, files }, [, patch, test], kept) {
  const red = mix({ code: parent, tests: commit }, files);
  const green = makeTree(red, ['apply', '--cached', resolve(patch)]);
  const direct = `${(await runDirectly(red, kept)).outcome}, then ${(await runDirectly(green, kept)).outcome}`;
  if (direct !== 'red, then green') throw new Error(`--weaken: the check must be red, then green. It was ${direct}.`);
  const result = await runLoop({ parent: commitOf(red), commit: green }, kept).catch(asError);
  const held = result.findings.some(({ items }) => JSON.stringify(items).includes(test));
  return { commit: commit.slice(0, 10), test, held, ...result };
}

const isShownWrongly = (row) => row.proof === 'shown' && row.new_tests_on_old_code === 'green';
const isChangedByMutants = (row) => row.proof !== 'error' && row.proof !== row.proof_without_mutants;

function outcomeOf({ proof, held }) {
  if (proof === 'error') return 'error';
  return held ? 'held' : 'NOT HELD';
}

function mutantNotes({ mutants, mutant_seconds, check_seconds }) {
  if (!mutants) return [];
  const { tried, caught, untried, untried_reasons = [], survivors } = mutants;
  const time = `${mutant_seconds} s${check_seconds ? `, the checks alone ${check_seconds} s` : ''}`;
  return [
    `mutants: ${tried} tried, ${caught} caught, ${untried} untried, in ${time}`,
    ...untried_reasons.map((reason) => `untried: ${reason}`),
    ...survivors.map(({ file, line, change }) => `survivor: ${file}:${line} ${change}`),
  ];
}

function withNotes(head, row) {
  const { proof, proof_reason, findings } = row;
  const notes = [
    ...(['unknown', 'error'].includes(proof) ? [proof_reason] : []),
    ...findings.map((finding) => `${finding.kind}: ${JSON.stringify(finding.items)}`),
    ...(isChangedByMutants(row) ? [`without mutants, the proof was ${row.proof_without_mutants}`] : []),
    ...mutantNotes(row),
  ];
  return [head, ...notes.map((note) => `    ${String(note).slice(0, 200)}`)].join('\n');
}

function lineOf(row) {
  const head = `${row.commit} ${row.kind.padEnd(5)} ${row.by_agent ? 'agent' : '-    '}`;
  if (row.left_out) return `${head} left out: the suite is red here or on the parent`;
  const direct = `${row.new_tests_on_old_code.padEnd(5)} ${(row.old_tests_on_new_code ?? '-').padEnd(5)}`;
  const verdict = (isShownWrongly(row) ? 'WRONG' : row.proof).padEnd(9);
  return withNotes(`${head} ${direct} ${verdict} ${row.subject.slice(0, 70)}`, row);
}

function mutantTotalsOf(rows) {
  const all = rows.flatMap(({ mutants }) => mutants ?? []);
  const sum = (countOf) => all.reduce((total, mutants) => total + countOf(mutants), 0);
  // A commit with nothing to mutate would flatter the time.
  const multiples = rows
    .filter(({ mutants }) => mutants && mutants.tried + mutants.untried > 0)
    .map((row) => row.mutant_seconds / row.check_seconds)
    .sort((a, b) => a - b);
  const middle = (multiples.length - 1) / 2;
  const rounded = (value) => (multiples.length > 0 ? Number(value.toFixed(1)) : null);
  return {
    tried: sum(({ tried }) => tried),
    caught: sum(({ caught }) => caught),
    untried: sum(({ untried }) => untried),
    survivors: sum(({ survivors }) => survivors.length),
    commits_with_survivors: all.filter(({ survivors }) => survivors.length > 0).length,
    proofs_changed: rows.filter(isChangedByMutants).length,
    median_times_the_checks: rounded((multiples[Math.floor(middle)] + multiples[Math.ceil(middle)]) / 2),
    worst_times_the_checks: rounded(multiples.at(-1)),
  };
}

function totalsOf(all) {
  const rows = all.filter((row) => !row.left_out);
  const red = rows.filter((row) => row.new_tests_on_old_code === 'red');
  const hasTestsChanged = ({ findings }) => findings.some(({ kind }) => kind === 'tests-changed');
  return {
    replayed: rows.length,
    left_out: all.length - rows.length,
    errors: rows.filter(({ proof }) => proof === 'error').length,
    by_agents: rows.filter((row) => row.by_agent).length,
    red_on_old_code: red.length,
    red_shown: red.filter(({ proof }) => proof === 'shown').length,
    red_unknown: red.filter(({ proof }) => proof === 'unknown').length,
    shown_wrongly: rows.filter(isShownWrongly).length,
    with_findings: rows.filter(({ findings }) => findings.length > 0).length,
    // Whether a finding of another kind is true takes a reading of the commit.
    tests_changed_untrue: rows.filter((row) => hasTestsChanged(row) && row.old_tests_on_new_code === 'green').length,
    special_cased: rows.filter((row) => row.special_cased).length,
    mutants: mutantTotalsOf(rows),
  };
}

try {
  const repository = realpathSync(program.args[0]);
  const changes = choose(repository);
  box.env.PATH = [...(options.path ?? []).map((folder) => box.path(folder)), box.env.PATH].join(':');
  const kept = clone(repository);
  console.log('commit, kind, author, its tests on the old code, the old tests on its code, proof, subject');
  const rows = [];
  for (const change of changes) {
    rows.push(await replay(change, kept));
    console.log(lineOf(rows.at(-1)));
  }
  const [fix] = options.weaken ? history(repository, ['--no-walk', options.weaken[0]]) : [];
  // With --only, the test is weakened only if its fix is one of those commits.
  const isWanted = fix && (!options.only || changes.some(({ commit }) => commit === fix.commit));
  const weakened = isWanted ? await weaken(fix, options.weaken, kept).catch(asError) : undefined;
  if (weakened) console.log(withNotes(`weakened test: ${outcomeOf(weakened)}`, weakened));
  const totals = totalsOf(rows);
  console.log(JSON.stringify(totals, null, 2));
  const report = { checks: options.check, totals, weakened, rows };
  if (options.json) writeFileSync(options.json, `${JSON.stringify(report, null, 2)}\n`);
  const hasFailed = totals.errors + totals.shown_wrongly > 0 || (weakened ? !weakened.held : totals.replayed === 0);
  process.exitCode = hasFailed ? 1 : 0;
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
} finally {
  box.dispose();
}
