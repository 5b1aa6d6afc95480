import { copyFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { toRaw } from '../git/raw-path.ts';
import { isFolder, namesIn } from '../support/files.ts';
import { isInside } from '../support/paths.ts';
import { removePath } from './copier.ts';

/** How programs find the home folder, or their own folder in it. */
const HOME_LOOKUP =
  /homedir|home_dir|user\.home|expand_?user|\b(?:Path|Dir)\.home\b|UserConfigDir|["']HOME["']|env\.HOME\b|XDG_(?:CACHE|CONFIG|DATA|STATE)_HOME|expand_path\(["']~|platformdirs|appdirs|get_app_dir|\b(?:dirs|directories)::|["'](?:conf|configstore|env-paths|xdg-basedir)["']/i;
/** What toolchains keep there. One that is missing here fails in the control run too, so proof is unknown. */
const OF_TOOLS = [
  '.gitconfig .config/git .local/bin .local/lib',
  '.tool-versions .asdf .config/mise .local/share/mise .local/state/mise .sdkman',
  '.npm .npmrc .yarn .yarnrc.yml .nvm .volta .bun .local/share/pnpm Library/pnpm',
  '.pyenv .conda .virtualenvs .local/share/virtualenvs .local/share/uv Library/Python',
  '.rbenv .rvm .gem .bundle .local/share/gem .cargo .rustup go .config/go .m2 .gradle .nuget .dotnet',
].flatMap((line) => line.split(' '));
const CACHES = ['.cache', 'Library/Caches'];
const CACHED_BY_TOOLS =
  /^(?:go-build|golangci-lint|node|node-gyp|pnpm|yarn|deno|ms-playwright|cypress|puppeteer|prisma|mongodb-binaries|pip|uv|pypoetry|composer|mise)$/i;

export const usesHome = (source: string): boolean => HOME_LOOKUP.test(source);

/** Makes `folder` a home with the user's tools and none of their data. Returns the variables that lead there. */
export function makeHome(folder: string, env: NodeJS.ProcessEnv, shared: string[]): NodeJS.ProcessEnv {
  const { HOME: real = homedir(), JAVA_TOOL_OPTIONS = '' } = env;
  removePath(toRaw(folder));
  mkdirSync(folder);
  const caches = CACHES.flatMap((it) =>
    namesIn(join(real, it)).flatMap((name) => (CACHED_BY_TOOLS.test(name) ? join(it, name) : [])),
  );
  const ofUser = shared.flatMap((it) => (isInside(real, it) ? relative(real, it) : []));
  if (ofUser.includes('')) return {};
  // A folder comes before what is in it.
  for (const name of [...OF_TOOLS, ...caches, ...ofUser].sort()) {
    const [from, to] = [join(real, name), join(folder, name)];
    if (!existsSync(from) || existsSync(to)) continue;
    mkdirSync(dirname(to), { recursive: true });
    if (isFolder(from)) symlinkSync(from, to, 'junction');
    else copyFileSync(from, to);
  }
  return {
    HOME: folder,
    // Java asks the system, and not the variable.
    JAVA_TOOL_OPTIONS: `${JAVA_TOOL_OPTIONS} "-Duser.home=${folder}"`.trim(),
    XDG_CACHE_HOME: undefined,
    XDG_CONFIG_HOME: undefined,
    XDG_DATA_HOME: undefined,
    XDG_STATE_HOME: undefined,
    ...(process.platform === 'win32' && { USERPROFILE: folder, APPDATA: join(folder, 'AppData', 'Roaming') }),
  };
}
