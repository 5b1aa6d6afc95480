import { existsSync, realpathSync, writeSync } from 'node:fs';
import type { HookEvents, HookName, Protocol, Reply } from '../hosts/host.ts';
import { protocolById } from '../hosts/table.ts';
import { hookFailure } from '../views/agent/agent-prompt.ts';
import type { HookContext } from './context.ts';
import { readPayload } from './read-payload.ts';

type Handler<Name extends HookName> = (event: HookEvents[Name], context: HookContext) => Reply;

/** `node <event>.cjs HOST REGISTRATION`. It always exits 0, and whatever goes wrong lets the agent stop. */
export async function runHook<Name extends HookName>(name: Name, handle: Handler<Name>): Promise<void> {
  const { env } = process;
  const [hostId = '', registration = 'user'] = process.argv.slice(2);
  const host = protocolById(hostId);
  if (env.RALPH_HOOKS_SELFTEST) print('ralph-hooks ok\n');
  else if (host && env.RALPH_HOOKS !== '0' && !env.RALPH_HOOKS_LOOP) {
    print(host.write(name, await replyTo(name, host, registration, handle)));
  }
  process.exit(0);
}

async function replyTo<Name extends HookName>(
  name: Name,
  host: Protocol,
  registration: string,
  handle: Handler<Name>,
): Promise<Reply> {
  try {
    const { env } = process;
    const event = host.read[name]?.(await readPayload(), env) as HookEvents[Name] | undefined;
    if (!event) return { kind: 'allow' };
    const cwd = realpathSync([event.cwd, event.launchFolder].find((it) => it && existsSync(it)) ?? '.');
    return handle(event, { host, registration, env, session: event.session, cwd });
  } catch (error) {
    return { kind: 'allow', notice: hookFailure(name.endsWith('stop'), error as Error) };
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
