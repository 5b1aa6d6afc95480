import { chmodSync } from 'node:fs';

export const UNCONFINED = { '.ralph-hooksrc.json': '{"allowUnconfined": true}' };

/** The environment of a system that cannot confine a check. */
export function withoutPerl(box) {
  chmodSync(box.write({ '../bin/perl': '#!/bin/sh\nexit 1\n' }).path('../bin/perl'), 0o755);
  return { PATH: `${box.path('../bin')}:${box.env.PATH}` };
}
