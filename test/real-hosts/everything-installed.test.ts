import { expect, test } from 'vitest';
import { HOSTS, rig } from './rig/rig.ts';
import { CHECK, continuations, countTo, dawdle, install, PROJECT, pluginIn, statusOf } from './scenes.ts';

const ALL = 'claude,codex,gemini,copilot,qwen,opencode,cursor,antigravity';

test.each(HOSTS)('$id: with all hosts, both scopes and the plugin, a stop costs one iteration', async (host) => {
  const { box, prompt, heard, addPlugin } = await rig(host, PROJECT);
  install(box, '--host', ALL);
  install(box, '--host', ALL, '--project');
  addPlugin(pluginIn(box));

  await prompt(`${host.invocation} --light ${CHECK} --max-iterations 3 fix it`, { agent: dawdle(5) });

  expect(continuations(heard())).toEqual(countTo(3));
  expect(statusOf(box)).toMatchObject({ status: 'exhausted', host: host.id, iteration: 3 });
  expect(box.cli(['list', '--json']).json.loops).toHaveLength(1);
});
