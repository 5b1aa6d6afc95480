import { onPrompt } from '../hooks/prompt.ts';
import { runHook } from '../hooks/run-hook.ts';

void runHook('prompt', onPrompt);
