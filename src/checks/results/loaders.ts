import { chmodSync, lstatSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { replaceFile } from '../../support/files.ts';

// A daemon that a check starts keeps our variables after the check's folder is gone, and Node and RSpec fail on a
// `--require` that names no file. So they name a loader that stays, which loads the listener while that is there.

const FOLDER = `ralph-hooks-loaders-${process.getuid?.() ?? 0}`;

const LOADERS = {
  'node.cjs': String.raw`const { statSync } = require('node:fs');
const { join } = require('node:path');
for (const [, name] of (process.env.NODE_OPTIONS ?? '').matchAll(/(ralph-hooks-\w+)\/\.\.\//g)) {
  try {
    const listener = join(__dirname, '..', name, 'node.cjs');
    if (statSync(listener).uid === statSync(__filename).uid) require(listener);
  } catch {}
}
`,
  'rspec.rb': String.raw`ENV['SPEC_OPTS'].to_s.b.scan(%r{(ralph-hooks-\w+)/none}) do |(name)|
  listener = File.join(__dir__, '..', name, 'rspec.rb')
  require listener if File.exist?(listener) && File.stat(listener).uid == File.stat(__FILE__).uid
end
`,
};

/**
 * The options that load the listeners in `home`. Each also tells its loader where `home` is, since a tool may pass on
 * no variable of ours: Node resolves `..` without asking the disk, and Ruby lets a load path be missing.
 */
export function loadingOptions(home: string): { node: string; rspec: string } {
  const folder = join(dirname(home), FOLDER);
  const path = (...parts: string[]): string => JSON.stringify(parts.join('/'));
  if (!writeLoaders(folder))
    return { node: `--require ${path(home, 'node.cjs')}`, rspec: `--require ${path(home, 'rspec.rb')}` };
  return {
    node: `--require ${path(home, '..', FOLDER, 'node.cjs')}`,
    rspec: `--require ${path(folder, 'rspec.rb')} -I ${path(home, 'none')}`,
  };
}

function writeLoaders(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o755 });
    // The name is known in advance, so another user may have taken it.
    const stats = lstatSync(folder);
    if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return false;
    chmodSync(folder, 0o755);
    // Written each time, so that a cleaner of old temporary files passes over them.
    for (const [name, text] of Object.entries(LOADERS)) replaceFile(join(folder, name), text, { mode: 0o644 });
    return true;
  } catch {
    return false;
  }
}
