const QUOTED = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs;
const GLOBSTAR = `shopt -s globstar 2>/dev/null || { echo 'Error: this bash is too old for **. Quote the pattern, or install bash 4.'; exit 2; };`;

/** To a plain bash an unquoted `**` is one folder, so a check that was tried in zsh would silently miss files. */
export function withDeepGlobs(command: string): string {
  const words = command.replace(QUOTED, '').split(/[\s;&|()]/);
  // An option or an assignment matches no file, so it reaches the program as it is.
  const hasGlob = words.some((word) => word.includes('**/') && !/^(?:[-!]|\w+=)/.test(word));
  return hasGlob ? `${GLOBSTAR} ${command}` : command;
}
