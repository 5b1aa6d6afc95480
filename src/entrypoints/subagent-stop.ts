import { runHook } from '../hooks/run-hook.ts';
import { onSubagentStop } from '../hooks/subagent-stop.ts';

void runHook('subagent-stop', onSubagentStop);
