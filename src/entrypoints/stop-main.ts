import { onStop } from '../actions/hooks/stop.ts';
import { runHook } from '../cli/hook.ts';

void runHook('stop', onStop);
