import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { REDIRECTING } from '../../git/git.ts';
import { oneLine } from '../../loop/text.ts';
import { startProcessTree } from '../../support/process-tree.ts';
import { Refusal } from '../../support/refusal.ts';

const HOOK_TIMEOUT_MS = 30 * 60_000;
const LOCK_WAITS_MS = [100, 400, 1500];

interface GitOutput {
  exitCode: number;
  output: string;
}

/** Git in the user's checkout, with their settings and hooks. With an `index`, what they have staged is not involved. */
export class UserGit {
  constructor(
    private readonly worktree: string,
    private readonly index?: string,
  ) {}

  async attempt(args: string[], input?: string | Buffer): Promise<GitOutput> {
    const inherited = Object.entries(process.env).filter(([name]) => !REDIRECTING.test(name));
    const env = { ...Object.fromEntries(inherited), GIT_INDEX_FILE: this.index };
    const { child, done } = startProcessTree('git', args, { cwd: this.worktree, env, timeoutMs: HOOK_TIMEOUT_MS });
    child.stdin?.on('error', () => {}).end(input);
    const outputs = [child.stdout, child.stderr].map((stream) => text(stream as Readable));
    const [{ exitCode }, ...output] = await Promise.all([done, ...outputs]);
    return { exitCode, output: stripVTControlCharacters(output.join('\n')) };
  }

  /** The user's own git, or their editor's, may hold a lock for a moment. */
  async run(args: string[], input?: string | Buffer, waits = LOCK_WAITS_MS): Promise<void> {
    const { exitCode, output } = await this.attempt(args, input);
    if (exitCode === 0) return;
    if (!waits[0] || !output.includes('.lock')) throw new Refusal(`git could not commit: ${oneLine(output, 600)}`);
    await sleep(waits[0]);
    return this.run(args, input, waits.slice(1));
  }
}
