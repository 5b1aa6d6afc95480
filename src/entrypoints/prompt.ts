import { onPrompt } from '../actions/hooks/prompt.ts';
import { runHook } from '../cli/hook.ts';

void runHook('prompt', onPrompt);
