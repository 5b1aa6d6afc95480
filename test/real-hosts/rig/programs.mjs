// The pinned hosts. They are large, so they live outside the checkout and are shared between runs.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PLATFORM = `${process.platform}-${process.arch}`;
const SHELF = join(tmpdir(), 'ralph-hooks-hosts');

export const PINNED = {
  // Only an install script would link Claude's binary, and we run none.
  claude: {
    name: '@anthropic-ai/claude-code',
    version: '2.1.358',
    bin: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
  },
  codex: { name: '@openai/codex', version: '0.177.3', bin: '.bin/codex' },
  gemini: { name: '@google/gemini-cli', version: '0.72.0', bin: '.bin/gemini' },
  copilot: { name: '@github/copilot', version: '1.0.102', bin: '.bin/copilot' },
  qwen: { name: '@qwen-code/qwen-code', version: '0.24.4', bin: '.bin/qwen' },
  opencode: { name: 'opencode-ai', version: '1.19.5', bin: `opencode-${PLATFORM}/bin/opencode` },
};

const folderOf = (id) => join(SHELF, `${id}-${PINNED[id].version}`);

export const programOf = (id) => join(folderOf(id), 'node_modules', PINNED[id].bin);

export function installMissing() {
  mkdirSync(SHELF, { recursive: true });
  for (const [id, { name, version }] of Object.entries(PINNED)) {
    if (existsSync(folderOf(id))) continue;
    console.log(`Installing ${name}@${version} in ${folderOf(id)}`);
    // An interrupted install must not look like a finished one.
    const staging = mkdtempSync(join(SHELF, 'staging-'));
    const flags = ['--prefix', staging, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    execFileSync('npm', ['install', ...flags, `${name}@${version}`], { cwd: staging, stdio: 'inherit' });
    renameSync(staging, folderOf(id));
  }
}
