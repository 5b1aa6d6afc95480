import { mkdirSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { suggestChecks } from '../../checks/toolchains/table.ts';
import { CONFIG_PLACES, type Config, loadConfig } from '../../config/config-file.ts';
import type { LoopFlags } from '../../config/loop-flags.ts';
import { captureBaseline } from '../../integrity/baseline.ts';
import { LEDGER_VERSION, type Started } from '../../loop/events.ts';
import { storedMode } from '../../loop/mode.ts';
import { Refusal } from '../../loop/refusal.ts';
import type { Place } from '../../loop/tree.ts';
import { ensureStateFolder } from '../../store/layout.ts';
import { Ledger } from '../../store/ledger.ts';
import { treeStoreOf } from '../../store/trees.ts';
import { digest } from '../../support/digest.ts';
import { replaceFile } from '../../support/files.ts';
import { ancestorsOf, isInside, portableRelative } from '../../support/paths.ts';
import { type Base, filesAt } from '../../tree/base.ts';
import { newContract, type Terms } from '../contract.ts';
import { OpenLoop } from '../open-loop.ts';
import { DOCUMENTS } from '../update-ledger.ts';

export interface Branch {
  place: Place;
  base: Base;
  /** Where the checks run. */
  cwd: string;
  flags: Pick<LoopFlags, 'verify' | 'protect' | 'allowKnownFailures' | 'requireProof' | 'repeat'>;
}

/** A light loop that began at the merge base, kept in the scratch folder `root`. */
export function branchLoop(root: string, { place, base, cwd, flags }: Branch): OpenLoop {
  const copy = join(root, 'base');
  const where = { worktree: copy, folder: join(copy, portableRelative(place.worktree, cwd)) };
  const config = baseConfig(place.worktree, base, where);
  if (config.checks.length === 0 && !flags.verify) {
    const [suggestion = 'npm test'] = suggestChecks(cwd);
    throw new Refusal(
      `No config on ${base.ref} names a check, and the branch and its receipt may not choose one. Add: --verify "${suggestion}"`,
    );
  }
  const terms: Terms = { flags: { ...flags, light: true }, mode: 'manual', by: 'user', cwd, root };
  // A loop's budget is for an agent's work. Here each run has a time limit of its own.
  const contract = newContract('Prove this branch', terms, { ...config, maxMinutes: undefined }, where);

  const rules = { ignore: config.ignore ?? [], leaveOut: [] };
  ensureStateFolder(root);
  const store = treeStoreOf(root, place);
  const tree = store.saveCommit(base.mergeBase, rules);
  const content = captureBaseline(store.snapshot(tree));
  const started: Started = {
    ...{ type: 'started', version: LEDGER_VERSION, id: 'prove', by: 'user', contract, place, folder: cwd },
    ...storedMode('manual'),
    baseline: { ...rules, tree, head: base.mergeBase, digest: digest(content), stored: true },
  };
  return OpenLoop.of(Ledger.create({ root, id: started.id }, [started], content, DOCUMENTS), cwd);
}

/** It finds every config that another extends. A false match only copies a file that nothing reads. */
const EXTENDED = /(?:extends|\$import)["']?\s*:\s*["']?([^"'\r\n,}#]+)/g;

/** The config as the base's tip has it: the branch can choose its merge base, but not that. */
function baseConfig(worktree: string, { ref, tip }: Base, copy: { worktree: string; folder: string }): Config {
  const placesIn = (folder: string): string[] => CONFIG_PLACES.map((name) => posix.join(folder, name));
  const folders = ancestorsOf(copy.folder).filter((it) => isInside(copy.worktree, it));
  const asked = new Set<string>();
  let paths = folders.flatMap((folder) => placesIn(portableRelative(copy.worktree, folder)));
  mkdirSync(copy.folder, { recursive: true });
  while (paths.length > 0) {
    for (const path of paths) asked.add(path);
    const extended = [...filesAt(worktree, tip, paths)].flatMap(([path, content]) => {
      replaceFile(join(copy.worktree, path), content);
      return Array.from(content.toString().matchAll(EXTENDED), ([, given = '']) => {
        return posix.join(posix.dirname(path), given.trim().replace(/\\+/g, '/'));
      });
    });
    paths = extended.flatMap((it) => [it, ...placesIn(it)]).filter((it) => !asked.has(it) && !/^\.\.?(\/|$)/.test(it));
  }
  try {
    return loadConfig(copy.folder, copy.worktree);
  } catch (error) {
    if (error instanceof Refusal) error.message = error.message.replaceAll(copy.worktree + sep, `${ref}:`);
    throw error;
  }
}
