// What the words of a heading or a list item say that it is.

/** `T003a`, `US-001`, `AUTH-12:`, `#4`, `2.` or `2.1`, perhaps in bold. `SHA-256` and `5 verbs` are words. */
const ID =
  /^(\*\*)?[[#]?(T\d{2,}[a-z]?|[A-Z]+-(?:0\d+[a-z]?|\d+(?=[:*\]]))|(?<=#)\d+|\d+(?:\.\d+)+|\d+(?=\.))[\].:]?(\*\*)?:? +(?:[-–—] )?(?:\[P\] )?/;
const OUR_ID = / <!-- id: (.+) -->$/;

const NUMBER = String.raw`[ #-]*([a-z]{0,2}-?\d+(?:[.-]\d+)*[a-z]?\b|(?:[a-z]|[ivx]+|one|two|three|four|five|six)(?= ?(?:[:.)–—-]|$)))`;
/** A word and its number. The `common` words also begin sentences, as in "Fix 404 errors", so they need punctuation. */
const named = (words: string, common = words): RegExp =>
  RegExp(`^(?:${words}|(?:${common})(?=[ #]+[\\w.]+(?: ?[:.)–—(]| - |$)))(?=[ #\\d-])${NUMBER}[ :.)–—-]*`, 'i');
const TASK = named('task|(?:user )?story|ticket', 'issue|bug|fix|feature|item|todo');
const UNNUMBERED_TASK = /^(?:task|(?:user )?story|todo) ?: */i;
const TASK_ID = /^\[?(T\d+[a-z]?|(?:US|T|TASK|STORY)-\d+[a-z]?)\b[\] :.)–—-]*/i;
const STEP = named('(?:sub-?)?step');
const PHASE = named('phase|stage|milestone|wave|sprint', 'part|chunk|batch|group|iteration|week|day');
const NUMBERED = /^(\d+(?:\.\d+)+|\d+(?=[.):]))[.):]? +/;

const label = (words: string): RegExp => RegExp(`^(?:[\\d.]+ )?(?:${words})(?: \\(.*\\))? ?:?$`, 'i');
const CRITERIA = label('acceptance(?: criteria| tests)?|(?:success |exit )?criteria|definition of done|done when');
const PART = label('(?:implementation )?steps|sub-?tasks|description');
const TASK_LIST = label('(?:\\w+ )?(?:tasks|stories|steps|tickets|work items)|task (?:list|breakdown)|to-?do|plan');
const CLOSING = /\b(?:checklist|verification|validation|acceptance|criteria|done)\b/i;
const PROSE = label(
  'overview|introduction|summary|background|context|(?:non-)?goals?|problem.*|scope|requirements|architecture|design|risks|(?:open )?questions|notes|references',
);
/** Such as `Add it ✅` or `Add it (done)`. */
const DONE_SIGN =
  /^ *[✅✓✔]\uFE0F? *| *[-–—]? *(?:[✅✓✔]\uFE0F?(?: *\(?(?:done|completed?)\)?)?|[([](?:done|completed?)[)\]]) *$/giu;

export interface Name {
  id: string | undefined;
  title: string;
}

/** Without emphasis, or an emoji in front. */
const bare = (text: string): string => text.replace(/\*\*|~~|^_+|_+$/g, '').replace(/^[^\p{L}\p{N}[`'"(]+/u, '');
const is =
  (pattern: RegExp) =>
  (text: string): boolean =>
    pattern.test(bare(text));

export const isStep = is(STEP);
export const isPhase = is(PHASE);
export const isNumbered = is(NUMBERED);
export const hasTaskId = is(TASK_ID);
export const isCriteriaLabel = is(CRITERIA);
/** A subheading that belongs to the task above it. */
export const isPartLabel = (text: string): boolean => isCriteriaLabel(text) || is(PART)(text);
export const isTaskListLabel = is(TASK_LIST);
export const isClosingLabel = is(CLOSING);
/** A chapter of a document, numbered or not. */
export const isProseLabel = is(PROSE);
export const isStruckOut = (text: string): boolean => /^~~[^~]+~~/.test(text);
export const saysOptional = is(/^(?:[([]optional[)\]]|optional:)/i);
export const saysDone = (heading: string): boolean => heading.search(DONE_SIGN) >= 0;

export function namesTask(text: string): boolean {
  const words = bare(text);
  return [TASK, UNNUMBERED_TASK, TASK_ID].some((it) => it.test(words)) || /^[A-Z]/.test(ID.exec(words)?.[2] ?? '');
}

export function itemName(text: string): Name {
  const ours = OUR_ID.exec(text);
  if (ours) return { id: ours[1], title: text.slice(0, ours.index) };
  const [prefix = '', boldOpens, id, boldCloses] = ID.exec(text) ?? [];
  return { id, title: (boldCloses ? '' : (boldOpens ?? '')) + text.slice(prefix.length) };
}

/** The heading without what is added to it when the task is done. */
export const headingText = (heading: string): string => bare(heading.replace(DONE_SIGN, ''));

export function headingName(heading: string): Name {
  const text = headingText(heading);
  const found = [TASK_ID, TASK, STEP, PHASE, UNNUMBERED_TASK, NUMBERED].map((it) => it.exec(text)).find(Boolean);
  return found ? { id: found[1], title: text.slice(found[0].length) || text } : itemName(text);
}
