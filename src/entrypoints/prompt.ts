import { join } from 'node:path';
import { runCached } from '../support/code-cache.ts';

// Under `install --always`, this hook runs at the start of every turn.
runCached(join(__dirname, 'prompt-main.cjs'));
