import { join } from 'node:path';
import { runCached } from '../support/code-cache.ts';

// This hook runs at the end of every turn of a loop, so it is worth a cache.
runCached(join(__dirname, 'stop-main.cjs'));
