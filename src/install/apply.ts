import { homedir } from 'node:os';
import { Refusal } from '../loop/refusal.ts';
import { apply, type Change, requireWritable } from './file-change.ts';
import type { Memory } from './manifest.ts';
import { attempt, type Part, type Plan } from './plan.ts';
import { selfTest } from './self-test.ts';
import { hooksPath } from './targets.ts';

/** Returns the plan as it went: each part with any problem that writing it or running its hooks met. */
export function install({ parts, runtime, memory }: Plan): Plan {
  if (parts.every(({ problem }) => problem)) return { parts, runtime, memory };
  applyRuntime(runtime, memory);
  const written = parts.map((part) => applyPart(part, memory));
  for (const { target } of written) memory.hookFiles.add(hooksPath(target));
  memory.save();
  const tested = written.map((part) => ({ ...part, problem: part.problem ?? selfTest(part.target) }));
  return { parts: tested, runtime, memory };
}

export function uninstall({ parts, runtime, memory }: Plan): Plan {
  const removed = parts.map((part) => applyPart(part, memory));
  if (runtime.length === 0 || removed.some(({ problem }) => problem)) return { parts: removed, runtime: [], memory };
  memory.erase();
  applyRuntime(runtime, memory);
  return { parts: removed, runtime, memory };
}

function applyRuntime(changes: Change[], memory: Memory): void {
  const problem = applyAll(changes, homedir(), memory);
  if (problem) throw new Refusal(problem);
}

function applyPart(part: Part, memory: Memory): Part {
  const problem = part.problem ?? applyAll(part.changes, part.target.root, memory);
  return problem ? { target: part.target, changes: [], problem } : part;
}

function applyAll(changes: Change[], root: string, memory: Memory): string | undefined {
  return attempt(() => {
    for (const change of changes) requireWritable(change);
    for (const change of changes) apply(change, root, memory);
  }).problem;
}
