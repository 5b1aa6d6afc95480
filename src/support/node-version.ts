import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from './files.ts';
import { dataFolder } from './paths.ts';

const OLDEST_NODE = 20;

/** Holds the path of the Node that ran `install`. */
export function nodePathFile(): string {
  return join(dataFolder(), 'node-path');
}

export function recordedNode(): string | undefined {
  return readIfPresent(nodePathFile())?.trim();
}

/** Says what is wrong, if this version of Node cannot run us. */
export function nodeTooOld(version = process.versions.node, path = process.execPath): string | undefined {
  return Number.parseInt(version, 10) < OLDEST_NODE
    ? `Node ${version} (${path}) is too old for ralph-hooks. Switch to Node ${OLDEST_NODE} or later, then run: npx ralph-hooks install`
    : undefined;
}

/**
 * On too old a Node, runs this program again on the recorded one, and exits as it does. Without one, returns.
 * Our shell scripts choose that Node themselves; npx, npm's link and the commands for Windows take the one on PATH.
 */
export function switchToRecordedNode(): void {
  const node = nodeTooOld() && recordedNode();
  if (!node || !existsSync(node) || realpathSync(node) === process.execPath) return;
  // Ctrl-C reaches the child too, which decides what it means.
  process.on('SIGINT', () => {});
  const { status, error } = spawnSync(node, [...process.execArgv, ...process.argv.slice(1)], { stdio: 'inherit' });
  if (!error) process.exit(status ?? 1);
}
