import { runHook } from '../hooks/run-hook.ts';
import { onSessionStart } from '../hooks/session-start.ts';

void runHook('session-start', onSessionStart);
