// Text rules cannot find a path that code works out as it runs, so old code may write only where nothing is lost.
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Confinement } from '../support/confinement/confinement.ts';
import { namesIn } from '../support/files.ts';
import { isInside } from '../support/paths.ts';

const DEVICES = ['/dev', '/proc'];
/** Programs that ignore TMPDIR use this one. */
const SHARED_TEMP = '/tmp';
const KEPT_IN_TEMP_BY_TOOLS = /^(?:hsperfdata_|jest_|\.(?:dotnet|sbt|X11-unix)$)/;
const MACOS_CACHES = '/private/var/folders';
/** In the home folder: what tools can download or build again. */
const CACHES = [
  '.cache Library/Caches .ccache .local/state/mise .config/go/telemetry',
  '.config/chromium-headless .config/google-chrome-headless',
  '.npm .yarn/berry .pnpm-store .local/share/pnpm/store Library/pnpm/store .bun/install/cache .composer/cache',
  '.cargo go/pkg .m2 .gradle .ivy2 .sbt .nuget .dotnet .local/share/NuGet .hex .pub-cache .stack .cabal',
].flatMap((line) => line.split(' '));
/** The variables that move one of those, or name a temporary folder. */
const CACHE_VARIABLE =
  /CACHE|(?:^|_)TE?MP(?:DIR)?$|^(?:CARGO_HOME|GRADLE_USER_HOME|NUGET_PACKAGES|DOTNET_CLI_HOME|XDG_RUNTIME_DIR)$/i;
/** A daemon that is running would do the work unconfined. One that starts here would stay confined for the user. */
const NO_DAEMONS = {
  NX_DAEMON: 'false',
  RUSTC_WRAPPER: '',
  MSBUILDDISABLENODEREUSE: '1',
  UseSharedCompilation: 'false',
};
const NO_GRADLE_DAEMONS =
  '-Dorg.gradle.daemon=false -Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process';

/** Where a check may write beside `own`, as real paths. */
export function writeBounds(env: NodeJS.ProcessEnv, worktree: string, own: string[]): Omit<Confinement, 'blocked'> {
  const { HOME: home = homedir(), GOPATH } = env;
  const caches = [
    MACOS_CACHES,
    ...namesIn(SHARED_TEMP).flatMap((it) => (KEPT_IN_TEMP_BY_TOOLS.test(it) ? join(SHARED_TEMP, it) : [])),
    ...CACHES.map((it) => join(home, it)),
    ...Object.entries(env).flatMap(([name, value = '']) => (CACHE_VARIABLE.test(name) ? value : [])),
    ...(GOPATH ? [join(GOPATH, 'pkg')] : []),
  ];
  const [addsTo] = realPathsOf([SHARED_TEMP]);
  const ofUser = [worktree, ...realPathsOf([home, SHARED_TEMP])];
  const holdsNothingOfTheUser = (path: string): boolean =>
    !isInside(worktree, path) && !ofUser.some((it) => isInside(path, it));
  const writable = [...realPathsOf([...DEVICES, ...own]), ...realPathsOf(caches).filter(holdsNothingOfTheUser)];
  return { writable: [...new Set(writable)], addsTo };
}

/** A test names such a path to write there, and its last run may have left it. */
export function isLeftInTemp(path: string): boolean {
  return isInside(SHARED_TEMP, path) && existsSync(path);
}

export function withoutDaemons({ GRADLE_OPTS = '' }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...NO_DAEMONS, GRADLE_OPTS: `${GRADLE_OPTS} ${NO_GRADLE_DAEMONS}`.trim() };
}

function realPathsOf(paths: string[]): string[] {
  return paths.filter((it) => isAbsolute(it) && existsSync(it)).map((it) => realpathSync.native(it));
}
