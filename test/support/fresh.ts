import { onTestFinished } from 'vitest';
import { Sandbox } from './sandbox.mjs';

/** A sandbox that is removed when the test ends. */
export function sandbox(options?) {
  const box = new Sandbox(options);
  onTestFinished(() => box.dispose());
  return box;
}
