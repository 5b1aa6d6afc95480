// The long patterns are built only when asked for, since every stop loads this file.
const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'imu');

// A ban counts only when it covers everything: "do not modify the tests" and "no other files" leave work to do.
const NO_EXCEPTION =
  /(?!\s+(?:outside|except|other|but|besides|unless|apart|in|under|inside|within|that|which|beyond|unrelated|generated|else|to|of|for)\b)/
    .source;
const EVERYTHING =
  /(?:anything|(?:any |the )?(?:source )?(?:files?|code|sources?|codebase|repo|repository))\b(?![-/]|\.\w| +(?:names?|style|format|layout|structure|paths?|permissions))/
    .source;

const banPattern = (): RegExp =>
  anyOf(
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
const NOT_A_CHANGE = /(?!no\b|nothing\b|me\b|sure\b|[^.\n]{0,30}\b(?:each|your|the) (?:findings?|answer|reply)\b)/
  .source;
const CHANGE_VERB =
  /(?:fix|add|implement|update|refactor|rename|remove|delete|migrate|upgrade|replace|convert|document|edit|rewrite|improve|bump|translate|correct|(?:write|create|build|make|generate)(?!\s(?:\S+\s){0,3}(?:report|summary|list|table|plan|review|overview|analysis)\b(?! module)))/
    .source;
const ASKS_TO_LOOK =
  /\b(?:review|audit|explain|investigate|analy[sz]e|find|look|inspect|check|describe|summari[sz]e|list|trace|diagnose|read|compare|assess|evaluate|identify|explore|tell me|report (?:on|back)|an? (?:report|summary|overview|analysis|plan)|why|what|how|where|which)\b|read[- ]?only|\p{sc=Han}/iu;
const changePattern = (): RegExp =>
  anyOf(
    new RegExp(
      `(?:^|[.;!]\\s|(?<!read[- ]?only)[:,]\\s|\\b(?:then|and|but|only|just|(?:can|could|would) you)\\s)[ \\t]*(?:[-*]\\s*)?(?:please\\s)?(?<!"[^"\\n]{0,40})${CHANGE_VERB}\\s${NOT_A_CHANGE}`,
    ),
    /(?:^|[。；，])请?(?:修复|添加|新增|实现|重构|删除|编写)/,
  );

const noChangePattern = (): RegExp =>
  anyOf(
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

/** A ban counts only when the rest asks to look and not to change. "Add tests. Do not modify the code." is work. */
export function forbidsChanges(task: string): boolean {
  const ban = banPattern();
  if (!ban.test(task) && !SAYS_READ_ONLY.test(task)) return false;
  const isOnlyBan = !/[a-z]{3}/i.test(task.replace(ban, ''));
  return (isOnlyBan || ASKS_TO_LOOK.test(task)) && !changePattern().test(task);
}

export function claimsNoChange(text: string): boolean {
  return noChangePattern().test(text);
}
