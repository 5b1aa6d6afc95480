import { join } from 'node:path';
import { namesIn } from '../support/files.ts';
import type { Mirror } from './mirror.ts';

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
const XDG_FOLDERS = ['XDG_CACHE_HOME', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_STATE_HOME'];
const CACHES = ['.cache', 'Library/Caches'];
const CACHED_BY_TOOLS =
  /^(?:go-build|golangci-lint|node|node-gyp|pnpm|yarn|deno|ms-playwright|cypress|puppeteer|prisma|mongodb-binaries|pip|uv|pypoetry|composer|mise)$/i;

export const usesHome = (source: string): boolean => HOME_LOOKUP.test(source);

/** What a stand-in for this home folder gets: the user's tools, and none of their data. */
export function toolsAt(home: string): string[] {
  const caches = CACHES.flatMap((it) =>
    namesIn(join(home, it)).flatMap((name) => (CACHED_BY_TOOLS.test(name) ? join(it, name) : [])),
  );
  return [...OF_TOOLS, ...caches].map((it) => join(home, it));
}

/** The variables that lead to the user's folders, as they must read in the mirror. */
export function homeVariables(mirror: Mirror, env: NodeJS.ProcessEnv, javaOptions = ''): NodeJS.ProcessEnv {
  const placeOf = (name: string): string | undefined => env[name] && mirror.placeOf(env[name]);
  const folder = placeOf('HOME') ?? '';
  return {
    HOME: folder,
    // Java asks the system, and not the variable.
    JAVA_TOOL_OPTIONS: `${javaOptions} "-Duser.home=${folder}"`.trim(),
    ...Object.fromEntries(XDG_FOLDERS.map((name) => [name, placeOf(name)])),
    ...(process.platform === 'win32' && { USERPROFILE: folder, APPDATA: join(folder, 'AppData', 'Roaming') }),
  };
}
