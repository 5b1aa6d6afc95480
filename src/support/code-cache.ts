import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { replaceFile } from './files.ts';

/**
 * Runs a bundle, and keeps beside it what V8 compiled on the way. Node 22 does this with `enableCompileCache`.
 * V8 rejects the cache of another Node, but knows a source only by its length, so the name holds the bundle's age.
 */
export function runCached(bundle: string): void {
  const cache = `${bundle}.${Math.round(statSync(bundle).ctimeMs)}.cache`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(`((require, __filename, __dirname) => {${readFileSync(bundle, 'utf8')}\n})`, {
    filename: bundle,
    cachedData,
  });
  // The self-test leaves before most of the code is compiled.
  if ((!cachedData || script.cachedDataRejected) && !process.env.RALPH_HOOKS_SELFTEST) {
    process.on('exit', () => keep(cache, script));
  }
  script.runInThisContext()(require, bundle, dirname(bundle));
}

function keep(cache: string, script: Script): void {
  try {
    replaceFile(cache, script.createCachedData());
  } catch {
    // A read-only install is only slower.
  }
}
