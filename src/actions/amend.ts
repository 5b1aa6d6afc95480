import { resolve } from 'node:path';
import { LOOP_FLAGS, type LoopFlags } from '../config/loop-flags.ts';
import type { LoopEvent } from '../loop/events.ts';
import { Refusal } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import { amended, type Terms, union, visualTarget, withChecks, withoutChecks } from './contract.ts';
import { prdFile } from './story-source.ts';

/** What `start` may do to a contract that stands: add to it. Repeating its terms is harmless. */
export function amendment(
  loop: Loop,
  terms: Terms & { flags: { dropCheck?: string[] } },
  manual?: boolean,
): LoopEvent[] {
  const { contract } = loop;
  const { flags, by } = terms;
  const differing = differingTerm(loop, terms, manual);
  if (differing) {
    throw new Refusal(
      `Loop ${loop.id} is armed, so \`start\` only adds: ${differing} is the user's to set. Run it again without that.`,
    );
  }
  const visual = visualTarget(terms);
  return amended(contract, by, {
    checks: withChecks(withoutChecks(contract.checks, flags.dropCheck ?? [], by), flags.verify ?? [], by),
    protect: union(contract.protect, flags.protect ?? []),
    readOnly: flags.readOnly ? 'flag' : contract.readOnly,
    visual: visual && {
      images: union(contract.visual?.images ?? [], visual.images),
      imagesDir: contract.visual?.imagesDir ?? visual.imagesDir,
      url: contract.visual?.url ?? visual.url,
    },
  });
}

function differingTerm({ contract, driver }: Loop, terms: Terms, manual?: boolean): string | undefined {
  const { maxIterations, maxMinutes, stallWindow, light, selfReview, keepPolicy, plateauWindow } = contract;
  const standing = {
    maxIterations,
    maxMinutes,
    stallWindow,
    light,
    selfReview,
    keepPolicy,
    plateauWindow,
    noDeslop: !contract.deslop,
  };
  for (const [key, value] of Object.entries(standing) as [keyof LoopFlags, unknown][]) {
    if ((terms.flags[key] ?? value) !== value) return LOOP_FLAGS[key].names[0];
  }
  if (terms.flags.prd && prdFile(terms) !== resolve(terms.root, contract.prd?.path ?? '')) return '--prd';
  if (terms.goal && !contract.goal) return '--goal';
  return manual && driver !== 'manual' ? '--manual' : undefined;
}
