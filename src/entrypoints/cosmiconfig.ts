// A bundle of its own, loaded only to read config. See tsup.config.ts.
export { cosmiconfigSync, defaultLoadersSync } from 'cosmiconfig';
