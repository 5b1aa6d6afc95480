// Tells whether any process reads some files, with no effect on that process. Node's own watcher sees only writes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import script from './read-watch.pl?raw';

const INOTIFY_CALLS: Record<string, string[]> = { x64: ['294', '254'], arm64: ['26', '27'] };

/** Ends the watch. True if a file was read as it had been at the start, and wherever that could not be seen. */
export type EndOfWatch = () => Promise<boolean>;

/** A folder stands for the files in it, but not for those in its folders. Only Linux can tell. */
export async function watchReads(paths: Buffer[]): Promise<EndOfWatch> {
  const calls = INOTIFY_CALLS[process.arch];
  if (process.platform !== 'linux' || !calls) return async () => true;
  const perl = spawn('perl', ['-tX', '-e', script, ...calls], { stdio: ['pipe', 'pipe', 'ignore'] });
  const mayHaveRead = once(perl, 'close').then(
    ([code]) => code !== 0,
    () => true,
  );
  // Its exit code tells of a failure.
  perl.stdin.on('error', () => {});
  perl.stdin.write(Buffer.concat([...paths.flatMap((path) => [path, Buffer.of(0)]), Buffer.of(0)]));
  await Promise.race([once(perl.stdout, 'data'), mayHaveRead]);
  return () => {
    perl.stdin.end();
    return mayHaveRead;
  };
}
