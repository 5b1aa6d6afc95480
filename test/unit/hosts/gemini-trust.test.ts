import { join } from 'node:path';
import { expect, test } from 'vitest';
import { geminiHeadless } from '../../../src/hosts/gemini/headless.ts';
import { sandbox } from '../../support/fresh.ts';

const NO_TRUST_NEEDED = '{"security": {"folderTrust": {"enabled": false}}}';

// The paths of `rules` are relative to the project.
test.each([
  { when: 'no rule', trusted: false },
  { when: 'the project', rules: { '.': 'TRUST_FOLDER' }, trusted: true },
  { when: 'a folder above', rules: { '..': 'TRUST_FOLDER' }, trusted: true },
  { when: "a sibling's parent", rules: { '../other': 'TRUST_PARENT' }, trusted: true },
  { when: 'a sibling', rules: { '../other': 'TRUST_FOLDER' }, trusted: false },
  { when: 'a subfolder', rules: { src: 'TRUST_FOLDER' }, trusted: false },
  { when: 'all but the project', rules: { '..': 'TRUST_FOLDER', '.': 'DO_NOT_TRUST' }, trusted: false },
  { when: 'the variable', env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' }, trusted: true },
  {
    when: 'the variable against a rule',
    rules: { '.': 'TRUST_FOLDER' },
    env: { GEMINI_CLI_TRUST_WORKSPACE: 'false' },
    trusted: false,
  },
  { when: "the user's settings", users: NO_TRUST_NEEDED, trusted: true },
  { when: "the project's settings", projects: NO_TRUST_NEEDED, trusted: false },
])("a job's copy has the project's trust: $when", ({ rules = {}, env, users = '', projects = '', trusted }) => {
  const box = sandbox();
  const listed = Object.entries(rules).map(([path, level]) => [join(box.project, path), level]);
  box.write({
    [join(box.home, '.gemini/trustedFolders.json')]: JSON.stringify(Object.fromEntries(listed)),
    [join(box.home, '.gemini/settings.json')]: users,
    '.gemini/settings.json': projects,
  });
  const inherited = { GEMINI_CLI_HOME: box.home, ...env };
  const grant = { edits: true, commands: [] };

  expect({
    copy: geminiHeadless.env?.({ ...grant, copyOf: box.project }, inherited),
    project: geminiHeadless.env?.(grant, inherited),
    isTold: Boolean(geminiHeadless.howToTrust?.(box.project, inherited, [])),
  }).toEqual({ copy: trusted ? { GEMINI_CLI_TRUST_WORKSPACE: 'true' } : {}, project: {}, isTold: !trusted });
});
