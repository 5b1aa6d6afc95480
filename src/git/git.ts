import { spawnSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../support/refusal.ts';
import { tempFolder } from '../support/temp.ts';

/** Without these, git runs programs that the workspace names, writes beside the real index, or misses edits. */
const SAFE_SETTINGS = {
  'core.fsmonitor': 'false',
  'core.hooksPath': '/dev/null',
  'core.splitIndex': 'false',
  'core.untrackedCache': 'false',
  'core.ignoreStat': 'false',
  'core.safecrlf': 'false',
  'index.sparse': 'false',
};

/** Git sets these for its own hooks, and they would point us at another repository. */
export const REDIRECTING =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|QUARANTINE_PATH|\w+_PATHSPECS)$/;

export const OLDEST_GIT = '2.31';
export const INSTALL_GIT = `Install git ${OLDEST_GIT} or later and put it on the PATH.`;

type GitResult = { status: number | null; stdout: Buffer; stderr: string };

/** Git in one folder, set up to run none of the workspace's code and to reach no network. */
export class Git {
  private constructor(
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  static in(folder: string): Git {
    const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !REDIRECTING.test(name)));
    const ours = {
      LC_ALL: 'C',
      GIT_OPTIONAL_LOCKS: '0',
      GIT_NO_LAZY_FETCH: '1',
      GIT_ALLOW_PROTOCOL: 'none',
      GIT_NO_REPLACE_OBJECTS: '1',
    };
    return new Git(folder, { ...inherited, ...ours }).withSettings(SAFE_SETTINGS);
  }

  withEnv(env: NodeJS.ProcessEnv): Git {
    return new Git(this.folder, { ...this.env, ...env });
  }

  /** For a bare repository, whose `GIT_DIR` is set. */
  withWorkTree(folder: string): Git {
    return new Git(folder, { ...this.env, GIT_WORK_TREE: folder });
  }

  /** Through the environment, because `-c` cannot spell a name that holds `=`. */
  withSettings(settings: Record<string, string>): Git {
    const env: NodeJS.ProcessEnv = {};
    let count = Number(this.env.GIT_CONFIG_COUNT ?? 0);
    for (const [key, value] of Object.entries(settings)) {
      env[`GIT_CONFIG_KEY_${count}`] = key;
      env[`GIT_CONFIG_VALUE_${count++}`] = value;
    }
    return this.withEnv({ ...env, GIT_CONFIG_COUNT: String(count) });
  }

  /** Input comes from a file, because a pipe into a child hangs in some hosts' sandboxes. */
  attempt(args: string[], input?: string | Buffer): GitResult {
    const stdin = input === undefined ? 'ignore' : openAsFile(input);
    const { status, stdout, stderr, error } = spawnSync('git', ['-C', this.folder, ...args], {
      env: this.env,
      stdio: [stdin, 'pipe', 'pipe'],
      maxBuffer: Infinity,
      windowsHide: true,
    });
    if (stdin !== 'ignore') closeSync(stdin);
    if (stdout) return { status, stdout, stderr: stderr.toString() };
    const cause = error?.message.includes('ENOENT') ? 'git was not found' : `git did not start (${error?.message})`;
    throw new Refusal(`${cause}. ${INSTALL_GIT}`);
  }

  run(args: string[], input?: string | Buffer): Buffer {
    const result = this.attempt(args, input);
    if (result.status !== 0) throw this.failure(result);
    return result.stdout;
  }

  /** The content of those of these names that lead to a blob. In `<commit>:<path>`, links are followed. */
  readBlobs(names: string[]): Map<string, Buffer> {
    const blobs = new Map<string, Buffer>();
    if (names.length === 0) return blobs;
    let rest = this.run(['cat-file', '--batch', '--buffer', '--follow-symlinks'], names.join('\n'));
    for (const name of names) {
      const start = rest.indexOf('\n') + 1;
      const [, type, size] = /(\w+) (\d+)\n$/.exec(rest.toString('latin1', 0, start)) ?? [];
      if (type === 'blob') blobs.set(name, rest.subarray(start, start + Number(size)));
      rest = rest.subarray(size === undefined ? start : start + Number(size) + 1);
    }
    return blobs;
  }

  failure({ stderr }: GitResult): Refusal {
    return new Refusal(`git cannot read ${this.folder}: ${stderr.trim().replace(/\s+/g, ' ').slice(0, 400)}`);
  }
}

/** The id that git gives a file with this content. `length` tells SHA-1 (40) from SHA-256 (64). */
export function blobHash(content: Buffer, length: number): string {
  const hash = createHash(length === 64 ? 'sha256' : 'sha1');
  return hash.update(`blob ${content.length}\0`).update(content).digest('hex');
}

function openAsFile(content: string | Buffer): number {
  const path = join(tempFolder(), `ralph-hooks-${randomUUID()}`);
  try {
    writeFileSync(path, content, { flag: 'wx', mode: 0o600 });
    return openSync(path, 'r');
  } finally {
    rmSync(path, { force: true });
  }
}
