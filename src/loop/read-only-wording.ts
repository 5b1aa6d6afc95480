import type { Loop } from './state.ts';
import { someOf } from './text.ts';
import type { Observation } from './tree.ts';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'imu');

// A ban counts only when it covers everything: "do not modify the tests" and "no other files" leave work to do.
const NO_EXCEPTION =
  /(?!\s+(?:outside|except|other|but|besides|unless|apart|in|under|inside|within|that|which|beyond|unrelated|generated|else|to|of|for)\b)/
    .source;
const EVERYTHING =
  /(?:anything|(?:any |the )?(?:source )?(?:files?|code|sources?|codebase|repo|repository))\b(?![-/]|\.\w| +(?:names?|style|format|layout|structure|paths?|permissions))/
    .source;

const FORBIDS_CHANGES = anyOf(
  /(?:^|\b(?:stay|work|strictly)\s+)read[- ]?only\s*(?:$|[.:;,)\]]|-\s)/,
  /\bread[- ]?only (?:task|review|audit|analysis|investigation|inspection|pass|look)\b/,
  /\bthis (?:task )?is read[- ]?only\b/,
  new RegExp(`\\b(?:do not|don['’]t|never) (?:modify|change|edit|touch|alter) ${EVERYTHING}${NO_EXCEPTION}`),
  new RegExp(`\\bwithout (?:modifying|changing|editing|touching) ${EVERYTHING}${NO_EXCEPTION}`),
  new RegExp(
    `\\b(?:no (?:source|code|file)(?: code)?|make no|(?:do not|don['’]t) make(?: any)?) (?:changes|edits|modifications)\\b${NO_EXCEPTION}`,
  ),
  /(?:不要?|不得|不许|不能|请勿|禁止|别)(?:修改|改动|更改)(?:任何)?(?:源代码|源码|源文件|代码|文件|东西|内容)?(?=$|[\s，。；、,.;！!）)])/,
  /(?:^|[，。；：（\s])只读(?:$|[，。；：）\s]|任务|审查|分析|检查)/,
);

const SAYS_READ_ONLY = /[.:;,([]\s*read[- ]?only\s*(?:$|[.:;,)\]]|-\s)/im;
const FOR_NOW = /\b(?:yet|until|then)\b/i;
const ASKS_FOR_CHANGES = anyOf(
  /(?:^|[.:;!]\s|\bthen\s)\s*(?:[-*]\s*)?(?:please\s)?(?:fix|add|implement|update|refactor|rename|remove|delete|migrate|upgrade|replace|convert)\s(?!nothing\b|me\b)/,
  /(?:^|[.:;!]\s)\s*(?:please\s)?(?:write|create|build|make)\s(?!no\b|sure\b|(?:\S+\s){0,3}(?:report|summary|list|plan|review|overview|analysis)\b)/,
  /(?:^|[。；，])请?(?:修复|添加|新增|实现|重构|删除)/,
);

const CLAIMS_NO_CHANGE = anyOf(
  /\bno (?:source |code |project )?(?:files?|code|sources?) (?:(?:were|was|have been|has been|got) )?(?:changed|modified|edited|touched|altered)\b/,
  /\bno (?:source |code |file )*(?:changes?|modifications?|edits) (?:were|was|have been|has been) made\b/,
  /\b(?:confirm(?:ed|s)?|verified|made|there (?:were|are)):? (?:that )?no (?:source |code |file )*(?:changes?|modifications?|edits)\b/,
  /\bno (?:source|code|file)(?: code)? (?:changes|modifications)\b(?! (?:are|were|is) (?:needed|required))/,
  /\bnothing (?:(?:was|has been|has) )?(?:changed|modified|edited)\b/,
  /\b(?:did not|didn['’]t|have not|haven['’]t) (?:change|modify|modifie|edit|touch)e?d? (?:anything|any (?:source )?(?:files?|code))\b(?! else)/,
  /\b(?:workspace|working tree|repo|repository|codebase) (?:is|was|remains|remained) (?:clean|unchanged|untouched|unmodified)\b/,
  /(?:没有?|未|无)(?:做|作|进行)?(?:任何)?(?:修改|改动|更改)过?(?:任何)?(?:源代码|源码|源文件|代码|文件)/,
  /(?:没有?|未|无)(?:做|作|进行)?任何(?:修改|改动|更改)|确认(?:没有|未|无)(?:修改|改动)/,
);

/** A ban that is read wrongly can be waived, and one that is missed goes unseen. So only two kinds yield. */
export function forbidsChanges(task: string): boolean {
  const isBan = FORBIDS_CHANGES.test(task);
  // "Add a viewer role (read-only)" is about the role. "Change nothing until you know why, then fix it" is for now.
  return ASKS_FOR_CHANGES.test(task) ? isBan && !FOR_NOW.test(task) : isBan || SAYS_READ_ONLY.test(task);
}

export type Cleanliness =
  { status: 'verified_clean' } | { status: 'modified'; files: string[] } | { status: 'not_verified'; reason: string };

export function cleanlinessOf(loop: Loop, seen: Observation): Cleanliness {
  if (seen.tree === null) return { status: 'not_verified', reason: seen.fingerprintError ?? '' };
  if (seen.tree === loop.baseline.tree) return { status: 'verified_clean' };
  return { status: 'modified', files: seen.changes.map((change) => change.path) };
}

/** The one sentence to use about the workspace. */
export function cleanlinessSentence(cleanliness: Cleanliness): string {
  switch (cleanliness.status) {
    case 'verified_clean':
      return 'The workspace cleanliness check passed: the tree equals the baseline.';
    case 'modified':
      return `The workspace cleanliness check failed: ${someOf(cleanliness.files, 5)} changed.`;
    case 'not_verified':
      return 'The workspace cleanliness check could not run, so it is not verified that the files are as they were.';
  }
}

/** In a read-only task, the text says that nothing changed, and the fingerprint does not bear that out. */
export function falseCleanClaim(loop: Loop, seen: Observation, text: string): boolean {
  return Boolean(loop.contract.readOnly) && seen.tree !== loop.baseline.tree && CLAIMS_NO_CHANGE.test(text);
}
