import { runHook } from '../hooks/run-hook.ts';
import { onStop } from '../hooks/stop.ts';

void runHook('stop', onStop);
