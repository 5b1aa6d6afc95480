const VARIABLE = /^(?:(?:export|override) +)?([\w.-]+) *[:?+!]*=(.*)/;
const RULE = /^([^\s#:=][^#:=]*)::?([^#;]*)(?:;(.*))?/;

/** A target's definition is its prerequisites on the first line, then its recipe. */
export function makeDefinitions(text: string): Record<string, string> {
  const found: Record<string, string> = {};
  const addLine = (key: string, line: string): void => {
    found[key] = `${found[key] ?? ''}\n${tidy(line)}`;
  };
  let targets: string[] = [];
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    const [variable, rule] = [line.match(VARIABLE), line.match(RULE)];
    if (/^\s*(?:@?#|$)/.test(line)) continue;
    if (line.startsWith('\t')) {
      for (const target of targets) addLine(target, line);
    } else if (variable) {
      addLine(`variable:${variable[1]}`, variable[2] ?? '');
    } else if (rule) {
      const [, names = '', prerequisites = '', recipe] = rule;
      targets = names.split(/\s+/).flatMap((name) => (name ? `target:${name}` : []));
      for (const target of targets) {
        found[target] = `${tidy(prerequisites)} ${found[target] ?? ''}`;
        if (recipe) addLine(target, recipe);
      }
    }
  }
  return found;
}

/** The target that a bare `make` builds. */
export function defaultTarget(definitions: Record<string, string>): string | undefined {
  const first = Object.keys(definitions).find((key) => /^target:[^.%]/.test(key));
  return definitions['variable:.DEFAULT_GOAL']?.trim() ?? first?.slice('target:'.length);
}

function tidy(text: string): string {
  return text.trim().replace(/\s+/g, ' ');
}
