import { existsSync, realpathSync, writeSync } from 'node:fs';
import type { HookEvents, HookName, Reply } from '../hosts/host.ts';
import { protocolById } from '../hosts/table.ts';
import { nodeTooOld, switchToRecordedNode } from '../support/node-version.ts';
import { hookFailure } from '../views/agent/agent-prompt.ts';
import type { HookContext } from './context.ts';
import { readPayload } from './read-payload.ts';

type Handler<Name extends HookName> = (event: HookEvents[Name], context: HookContext) => Reply;

/** `node <event>.cjs HOST REGISTRATION`. It always exits 0, and whatever goes wrong lets the agent stop. */
export async function runHook<Name extends HookName>(name: Name, handle: Handler<Name>): Promise<void> {
  switchToRecordedNode();
  print(process.env.RALPH_HOOKS_SELFTEST ? `${nodeTooOld() ?? 'ralph-hooks ok'}\n` : await replyTo(name, handle));
  process.exit(0);
}

async function replyTo<Name extends HookName>(name: Name, handle: Handler<Name>): Promise<string> {
  const { env } = process;
  const [hostId, registration = 'user'] = process.argv.slice(2);
  let host = protocolById(hostId);
  if (!host || env.RALPH_HOOKS === '0' || env.RALPH_HOOKS_LOOP) return '';
  try {
    const payload = await readPayload();
    host = host.realSender?.(payload) ?? host;
    const event = host.read[name]?.(payload, env) as HookEvents[Name] | undefined;
    if (!event) return host.write(name, { kind: 'allow' });
    const oldNode = nodeTooOld();
    if (oldNode) return host.write(name, { kind: 'allow', notice: `Ralph: no loop is held. ${oldNode}` });
    const cwd = realpathSync.native([event.cwd, event.launchFolder].find((it) => it && existsSync(it)) ?? '.');
    return host.write(name, handle(event, { host, registration, env, session: event.session, cwd }));
  } catch (error) {
    return host.write(name, { kind: 'allow', notice: hookFailure(name.endsWith('stop'), error as Error) });
  }
}

/** `process.stdout` would cost a tenth of Node's start-up. */
function print(text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(1, bytes, written);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') return;
    }
  }
}
