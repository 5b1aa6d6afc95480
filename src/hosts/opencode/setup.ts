import { HOOK_NAMES } from '../host.ts';
import { type Host, markdownAgent, type SetupContext } from '../setup.ts';
import { ONE_TURN_VARIABLE, opencodeHooks } from './hooks.ts';

const PLUGIN = 'plugins/ralph-hooks.js';

/** Loads the runtime, so it names no machine or version, and does nothing for a teammate who has no runtime. */
function loader({ command, allowed, hasOwnCopy }: SetupContext): string {
  const ownCopy = `
  const ownCopy = require('node:url').fileURLToPath(new URL('../../node_modules/ralph-hooks/dist/opencode-plugin.cjs', import.meta.url));
  if (!require('node:fs').existsSync(runtime) && require('node:fs').existsSync(ownCopy))
    return require(ownCopy).createPlugin(context, settings);`;
  const commands = Object.fromEntries(HOOK_NAMES.map((hook) => [hook, command(hook)]));
  return `const settings = ${JSON.stringify({ commands, allowed }, null, 2)};

export const RalphHooks = async (context) => {
  const require = (await import('node:module')).createRequire(import.meta.url);
  const runtime = \`\${require('node:os').homedir()}/.local/share/ralph-hooks/dist/opencode-plugin.cjs\`;${hasOwnCopy ? ownCopy : ''}
  return require('node:fs').existsSync(runtime) ? require(runtime).createPlugin(context, settings) : {};
};
`;
}

export const opencode: Host = {
  ...opencodeHooks,
  setup: {
    programs: ['opencode'],
    folders: { user: '.config/opencode', project: '.opencode', variable: 'XDG_CONFIG_HOME/opencode' },
    hooksFile: PLUGIN,
    additions: (context) => [
      markdownAgent(context.reviewer, { mode: 'subagent', permission: '{ edit: deny }' }),
      // A skill alone is not offered in the list of slash commands.
      { ...markdownAgent(context.skill), file: `commands/${context.skill.name}.md` },
      { file: PLUGIN, text: loader(context) },
    ],
    offVariables: {
      OPENCODE_PURE: { problem: 'OPENCODE_PURE switches plugins off.', fix: 'Start `opencode` without it or --pure.' },
      [ONE_TURN_VARIABLE]: {
        problem: '`opencode run` exits as soon as the agent stops.',
        fix: 'Use its terminal interface, or `ralph-hooks run --host opencode`.',
      },
    },
    userStep: 'Restart `opencode` if it is running.',
  },
  facts: { cap: 'No limit', ranOn: '1.19.5' },
};
