// One real host in a throwaway home and project, talking to a scripted model.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { sandbox } from '../../support/fresh.ts';
import type { RealHost } from './host.ts';
import { claude } from './hosts/claude.ts';
import { codex } from './hosts/codex.ts';
import { copilot } from './hosts/copilot.ts';
import { gemini } from './hosts/gemini.ts';
import { opencode } from './hosts/opencode.ts';
import { qwen } from './hosts/qwen.ts';
import { type Answer, type Lane, type Request, type Script, startModel } from './model.ts';
import { programOf } from './programs.mjs';

export const HOSTS = [claude, codex, gemini, copilot, qwen];
export { claude, codex, copilot, gemini, opencode, qwen };

export async function rig(host: RealHost, files: Record<string, string> = {}) {
  const box = sandbox().write(files).commit();
  const outputs: string[] = [];
  onTestFailed(() => console.log(outputs.join('\n')));

  /** Puts a host on PATH, with a scripted model of its own. */
  async function addHost(added: RealHost) {
    const its = await startModel(added.wire, (step, request) => answerOf(added, box, step, request));
    onTestFinished(its.close);
    onTestFailed(() => console.log(its.requests.map(describeRequest).join('\n')));
    connect(box, added, its.url);
    return its;
  }
  const model = await addHost(host);

  /** Runs a program to its end while the model follows the script. */
  async function play(program: string, args: string[], script: Script) {
    model.follow(script);
    const { child, done } = box.start(program, args, { detached: true });
    onTestFinished(() => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
    });
    const result = await done;
    outputs.push(`--- exit ${result.code}\n${result.all.slice(-3000)}`);
    return result;
  }

  return {
    box,
    model,
    play,
    addHost,
    /** One headless run of the host. */
    prompt: (text: string, script: Script, flags: string[] = []) =>
      play(programOf(host.id), [...host.headless(text), ...host.grants, ...flags], script),
    addPlugin(folder: string) {
      for (const args of host.addPlugin?.(folder) ?? []) {
        const { code, all } = box.run(programOf(host.id), args);
        expect(code, all).toBe(0);
      }
    },
    /** What reached the model, a request at a time. */
    heard: (lane: Lane = 'agent') => model.requests.filter((it) => it.lane === lane).map((it) => it.heard),
  };
}

function connect(box, host: RealHost, url: string) {
  const { env, files = {} } = host.setUp(url, box.project);
  for (const [name, content] of Object.entries(files)) box.write({ [join(box.home, name)]: content });

  // `run` finds the host on PATH, where the pinned one must come first.
  const bin = join(box.folder, 'bin');
  mkdirSync(bin, { recursive: true });
  symlinkSync(programOf(host.id), join(bin, host.id));
  const scratch = { CLAUDE_CODE_TMPDIR: box.env.TMPDIR, XDG_RUNTIME_DIR: box.env.TMPDIR };
  Object.assign(box.env, env, scratch, { PATH: `${bin}:${box.env.PATH}`, SHELL: '/bin/bash' });
}

function answerOf({ tools }: RealHost, box, step, request: Request): Answer {
  if (step.say) return (!step.plain && request.lane === 'architect' && tools.report?.(step.say)) || { text: step.say };
  if (step.tool) return step;
  if (step.shell) return tools.shell(step.shell);
  if (step.write) return tools.write(box.path(step.write), step.content);
  return step.spawnArchitect ? tools.spawnArchitect(step.spawnArchitect, request) : tools.awaitArchitect(request);
}

function describeRequest({ lane, heard, step }) {
  return `--- ${lane} heard\n${heard.slice(-1500)}\n=> ${JSON.stringify(step)}`;
}
