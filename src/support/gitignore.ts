/** Rewrites a .gitignore pattern of a folder for the top. One with no slash before its end matches at any depth. */
export function patternFromTop(folder: string, pattern: string): string {
  if (folder === '' || pattern.startsWith('#')) return pattern;
  const [negation, glob] = pattern.startsWith('!') ? ['!', pattern.slice(1)] : ['', pattern];
  const below = glob.trimEnd().slice(0, -1).includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`;
  return `${negation}/${folder.replace(/[[\]*?\\]/g, '\\$&')}/${below}`;
}
