import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sandbox } from './fresh.ts';
import { CLI } from './sandbox.mjs';

export const CHECK = 'grep -q fixed code.txt';
export const LIGHT = ['--light', '--verify', CHECK];
export const FIX = 'echo fixed > code.txt';

/** The trash is not entered, as it is being emptied in the background. */
function jobFilesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('job-')) return path;
    return entry.isDirectory() && entry.name !== 'trash' ? jobFilesIn(path) : [];
  });
}

/** An architect that reads the tree id from its prompt. */
export const verdict = (word) =>
  `echo "VERDICT: ${word} $(grep -o 'tree [0-9a-f]\\{12\\}' "$PROMPT" | head -1 | cut -c6-)"`;

/**
 * A project with one failing check. The scripts run as the agent and the architect, with `$N` the number of their
 * launch, `$PROMPT` the file that holds their prompt, and `$OUT` a folder outside the project.
 */
export function project(agent, { architect = verdict('APPROVE'), files = {} } = {}) {
  const box = sandbox();
  box.write({ 'code.txt': 'broken\n', ...files }).commit();
  const outside = (name) => join(box.folder, name);
  box.write({
    [outside('agent.sh')]: `OUT=${box.folder}
      S=$RALPH_HOOKS_STORY
      echo >> $OUT/$RALPH_HOOKS_ROLE.count
      N=$(($(wc -l < $OUT/$RALPH_HOOKS_ROLE.count)))
      PROMPT=$OUT/$RALPH_HOOKS_ROLE.$N
      cat > $PROMPT
      if [ $RALPH_HOOKS_ROLE = agent ]; then\n${agent}\nelse\n${architect}\nfi`,
  });
  const agentFlag = ['--agent', `sh ${outside('agent.sh')}`];
  return Object.assign(box, {
    outside,
    agentFlag,
    ralph: (...args) => box.cli(['run', ...agentFlag, ...args]),
    startRalph: (...args) => box.start(process.execPath, [CLI, 'run', ...agentFlag, ...args]),
    prompt: (n, role = 'agent') => box.read(outside(`${role}.${n}`)),
    launches: (role = 'agent') =>
      box.exists(outside(`${role}.count`)) ? box.read(outside(`${role}.count`)).length : 0,
    status: () => box.cli(['status', '--json']).json,
  });
}

/** A process that has ended but was never reaped counts as gone. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** A PRD in which each story writes a file of its name. `B:A` is a story B that depends on A. */
export function prd(...names) {
  const userStories = names.map((name) => {
    const [id, ...dependsOn] = name.split(':');
    return { id, title: `Write ${id}`, acceptanceCriteria: [`${id}.txt exists`], dependsOn, passes: false };
  });
  return { 'prd.json': JSON.stringify({ goal: 'Write the files', userStories }, null, 2) };
}

/** What an agent does for the story in `$S`. */
export const WRITE = 'echo $S > $S.txt';
export const PASS = 'ralph-hooks story pass $S --evidence "$S.txt:1"';
export const NOTHING_BROKEN = 'if grep broken *.txt; then exit 1; fi';

/** A project whose check passes until a text file says "broken". `night` runs its PRD as a light loop. */
export function storyProject(agent, stories, { files = {}, architect } = {}) {
  const box = project(agent, { architect, files: { 'code.txt': 'fine\n', ...prd(...stories), ...files } });
  const flags = ['--id', 'night', '--prd', 'prd.json', '--verify', NOTHING_BROKEN];
  return Object.assign(box, {
    flags,
    night: (...args) => box.ralph(...flags, '--light', ...args),
    startNight: (...args) => box.startRalph(...flags, '--light', ...args),
    subjects: () => box.git('log', '--reverse', '--format=%s', 'main..').split('\n').filter(Boolean),
    /** What a run must not leave behind. */
    litter: () => [
      ...box.git('worktree', 'list').split('\n').slice(1),
      ...box.git('status', '--porcelain', ':!.ralph-hooks').split('\n').filter(Boolean),
      ...jobFilesIn(box.home),
    ],
  });
}
