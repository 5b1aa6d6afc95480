import { onSubagentStop } from '../actions/hooks/subagent-stop.ts';
import { runHook } from '../cli/hook.ts';

void runHook('subagent-stop', onSubagentStop);
