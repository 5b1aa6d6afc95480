import { onSessionStart } from '../actions/hooks/session-start.ts';
import { runHook } from '../cli/hook.ts';

void runHook('session-start', onSessionStart);
