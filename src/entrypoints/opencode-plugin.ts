export { createPlugin } from '../hosts/opencode/plugin.ts';
