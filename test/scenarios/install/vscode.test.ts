// These payloads follow VS Code's documentation. VS Code itself was never run.
import { expect, test } from 'vitest';
import { hostById } from '../../../src/hosts/table.ts';
import { sandbox } from '../../support/fresh.ts';
import { userFile } from '../../support/machine.ts';

test.each([{ session_id: 's' }, { sessionId: 's', hookEventName: 'Stop' }])(
  "VS Code is held through Copilot CLI's hooks (%j)",
  (session) => {
    const box = sandbox().commit();
    box.cli(['install', '--host', 'copilot']);
    const { hooks } = JSON.parse(box.read(userFile(box, hostById('copilot'))));
    const send = (event, more = {}) => {
      const input = JSON.stringify({ timestamp: '2026-02-09T10:30:00.000Z', cwd: box.project, ...session, ...more });
      return box.run('sh', ['-c', hooks[event][0].command], { input }).json;
    };

    expect(send('userPromptSubmitted', { prompt: '/ralph fix it' }).systemMessage).toContain('armed');
    expect(send('agentStop')).toEqual({
      hookSpecificOutput: {
        hookEventName: 'Stop',
        decision: 'block',
        reason: expect.stringContaining('ITERATION 1/50'),
      },
    });
    expect(send('userPromptSubmitted', { prompt: '/ralph cancel' })).toMatchObject({ continue: false });
  },
);
