import { posix } from 'node:path';
import { pathsIn } from '../../git/path-table.ts';
import { ignoredByAny, literalPattern, matcherOf } from '../../git/patterns.ts';
import type { Tree } from '../../git/snapshot.ts';
import type { StatusEntry } from '../../git/status.ts';
import type { LoopEvent } from '../../loop/events.ts';
import type { Loop } from '../../loop/state.ts';
import { patternFromTop } from '../../support/gitignore.ts';

/** What is new in a tree's ignore files. `status` adds what is ignored from elsewhere, such as `info/exclude`. */
export function ignoresSeen(loop: Loop, tree: Tree, status: StatusEntry[] = []): LoopEvent[] {
  const ofTree = ignorePatternsOf(tree);
  const [wasIgnored, inTree] = [ignoredByAny(loop.work.ignoreRules), matcherOf(ofTree)];
  const others = status
    .filter(({ path, state }) => state === 'ignored' && !wasIgnored(path) && !inTree.ignores(path))
    .map(({ path }) => `/${literalPattern(path)}`);
  const known = loop.work.ignoreRules.map((patterns) => patterns.join('\n'));
  return [ofTree, others]
    .filter((patterns) => patterns.length > 0 && !known.includes(patterns.join('\n')))
    .map((patterns) => ({ type: 'ignores-seen', patterns }));
}

/** As one list, in which a deeper file comes later and so has the last word. */
function ignorePatternsOf({ listing, reader }: Tree): string[] {
  const files = pathsIn(listing).filter((it) => posix.basename(it) === '.gitignore');
  reader.preload?.(files);
  return files
    .sort((a, b) => a.length - b.length)
    .flatMap((file) => {
      const patterns = reader.read(file).match(/^[^#\s].*/gm) ?? [];
      return patterns.map((pattern) => patternFromTop(file.replace(/\/?\.gitignore$/, ''), pattern));
    });
}
