import type { Contract } from '../contract.ts';
import type { Loop } from '../state.ts';
import { present } from '../text.ts';
import { sinceEdit } from '../tree.ts';
import { closed, evidence, type FormatCommand, type GateResult, type GateRule, unmet } from './gate.ts';

const PASSING_SCORE = 90;
const RECORD = 'record-visual --score <0-100> --verdict <pass|revise|fail> --screenshot "<file>"';

export const visualGate: GateRule = {
  name: 'visual',
  meaning: () => 'it matches the references',
  applies: ({ visual }) => Boolean(visual),
  evaluate(loop, seen) {
    const last = loop.visuals.at(-1);
    const compare = (cmd: FormatCommand): string =>
      `match the references, compare a fresh screenshot, then run ${cmd(RECORD)}, with a --difference "<what>" for each that you see`;
    const lacking = (detail: string): GateResult => unmet(detail, 'compare', compare, visualDifferences(loop));
    if (!last) return lacking('no visual verdict');
    if (last.tree !== seen.tree) return lacking(`no visual verdict ${sinceEdit(seen, last.at)}`);
    if (!seen.screenshotExists) return lacking(`the screenshot ${last.screenshot} is gone`);
    if (last.verdict === 'pass' && last.score >= PASSING_SCORE) return closed(`pass at ${last.score} (reported)`);
    return lacking(`${last.verdict} at ${last.score}; needs pass at ${PASSING_SCORE} or more`);
  },
  evidence({ visuals }, tree) {
    const last = visuals.findLast((it) => it.tree === tree);
    return last ? [evidence(false, `visual verdict ${last.verdict} at ${last.score} (${last.screenshot})`)] : [];
  },
  json: ({ contract: { visual } }) => ({
    visual_reference_images: visual?.images,
    visual_images_dir: visual?.imagesDir ?? null,
    visual_url: visual?.url ?? null,
  }),
};

export function visualReferences({ visual }: Contract): string[] {
  return present(...(visual?.images ?? []), visual?.imagesDir, visual?.url);
}

export function visualDifferences({ visuals }: Loop): string | undefined {
  const items = visuals.slice(-1).flatMap((last) => [...last.differences, ...last.suggestions]);
  return items.length > 0 ? `Last visual differences: ${items.join('; ')}` : undefined;
}
