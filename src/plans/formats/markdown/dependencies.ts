import { present } from '../../../loop/text.ts';
import { titleKey } from '../../names.ts';

const IN_WORDS = /\b(?:depends on|blocked by)\b:?([^()]*)/gi;
const ON_A_LINE = /^[-*_ ]*(?:depends[ _]on|blocked[ _]by|dependenc(?:y|ies))[*_]*:[*_ ]*(.*)/gim;
const NOTHING = /^(?:none|nothing|no|n\/a|\P{L}*$)/iu;
/** A phase is no story, though a story may have its number. */
const PHASES = /\bphases? [\d.–-]+/gi;
const RANGE = /\b(\d{1,2})[-–](\d{1,2})\b/g;

/** The ids and titles after "depends on" in a task's own words. */
export function dependenciesIn(text: string, titles: Set<string>): string[] {
  return [...text.matchAll(IN_WORDS)].flatMap(([, list = '']) => namesIn(list, titles));
}

/** In the prose under a heading only a line of its own counts: a sentence may be about another task. */
export function dependenciesUnder(prose: string, titles: Set<string>): string[] {
  return [...prose.matchAll(ON_A_LINE)].flatMap(([, line = '']) => {
    const list = titles.has(titleKey(line)) ? line : line.replace(/\([^()]*\)/g, '').trim();
    const names = /^none\b/i.test(list) ? [] : namesIn(list, titles);
    return names.length > 0 || NOTHING.test(list) || list.search(PHASES) >= 0 ? names : [list];
  });
}

function namesIn(list: string, titles: Set<string>): string[] {
  if (titles.has(titleKey(list))) return [list];
  return list.split(/[,;]| and /).flatMap((phrase) => {
    if (titles.has(titleKey(phrase))) return [phrase];
    const words = phrase
      .replace(PHASES, '')
      .replace(/(?<=tasks )\S+/i, (numbers) => numbers.replace(RANGE, (_, from, to) => range(+from, +to)))
      .split(/[\s#*_`]|(?<=\d)[-–](?=T\d)/);
    const letter = /\btask ([a-z])\b/i.exec(phrase)?.[1];
    return present(letter, ...words.filter((word) => /\d/.test(word)).map((word) => word.replace(/[.:]$/, '')));
  });
}

function range(from: number, to: number): string {
  return Array.from({ length: to - from + 1 }, (_, index) => from + index).join(' ');
}
