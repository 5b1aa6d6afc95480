// A host's interactive interface, in a tmux server of its own.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, vi } from 'vitest';

/** A host draws its prompt before it has loaded its skills, and takes keys in quick succession for a paste. */
const SETTLE_MS = 2000;

export function openTerminal(box, command: string[]) {
  const tmux = (...args: string[]) => box.run('tmux', ['-S', `${box.folder}/tmux`, '-u', ...args]);
  tmux('new-session', '-d', '-x', '150', '-y', '100', ...command);
  const host = Number(tmux('display-message', '-p', '#{pane_pid}').stdout);
  expect(host).toBeGreaterThan(1);
  onTestFinished(() => {
    // A host that is only hung up on goes on writing to the home folder while that is removed.
    box.run('kill', ['-KILL', '--', `-${host}`]);
    tmux('kill-server');
  });

  const screen = (): string => tmux('capture-pane', '-p', '-J', '-S', '-500').stdout;
  async function press(...keys: string[]) {
    for (const key of keys) {
      await sleep(SETTLE_MS);
      tmux('send-keys', key);
    }
  }
  return {
    shows: (text: RegExp) => vi.waitFor(() => expect(screen()).toMatch(text), { timeout: 60_000, interval: 300 }),
    press,
    async paste(text: string) {
      await sleep(SETTLE_MS);
      tmux('set-buffer', '--', text);
      tmux('paste-buffer', '-p');
    },
    async type(text: string) {
      await sleep(SETTLE_MS);
      tmux('send-keys', '-l', '--', text);
      await vi.waitFor(() => expect(screen()).toContain(text), { timeout: 20_000, interval: 300 });
      await press('Enter');
    },
  };
}
