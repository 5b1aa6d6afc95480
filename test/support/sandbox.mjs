// A throwaway home and project. Nothing of the real environment reaches a process started from here.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(CHECKOUT, 'dist/cli.cjs');

export class Sandbox {
  constructor({ homeName = 'home', cli = CLI } = {}) {
    this.cliPath = cli;
    this.folder = realpathSync(mkdtempSync(join(tmpdir(), 'rh-')));
    this.home = join(this.folder, homeName);
    this.project = join(this.folder, 'project');
    // A confined check may write in what a variable calls a cache, so there it can leave a mark for the test.
    this.cache = join(this.folder, 'cache');
    const temp = join(this.folder, 'tmp');
    for (const folder of [this.home, this.project, this.cache, temp]) mkdirSync(folder);
    this.env = {
      HOME: this.home,
      TMPDIR: temp,
      TEST_CACHE: this.cache,
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      LANG: 'C.UTF-8',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_AUTHOR_NAME: 'Test',
      GIT_AUTHOR_EMAIL: 'test@example.com',
      GIT_COMMITTER_NAME: 'Test',
      GIT_COMMITTER_EMAIL: 'test@example.com',
    };
  }

  /** Paths are relative to the project, or absolute. */
  path(name = '.') {
    return resolve(this.project, name);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
    return this;
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  exists(name) {
    return existsSync(this.path(name));
  }

  remove(name) {
    rmSync(this.path(name), { recursive: true, force: true });
  }

  /** Runs a program to its end. `all` is stdout and stderr together, and `json` is stdout parsed. */
  run(program, args = [], { cwd, env, input = '' } = {}) {
    const options = { cwd: this.path(cwd), env: { ...this.env, ...env }, input, encoding: 'utf8', maxBuffer: 2 ** 28 };
    const { status, stdout, stderr, error } = spawnSync(program, args, options);
    // A hook may leave without reading its input.
    if (error && error.code !== 'EPIPE') throw error;
    return resultOf(status, stdout, stderr);
  }

  /** Starts a program. `done` resolves to what `run` returns. With `input: null`, stdin stays open. */
  start(program, args = [], { cwd, env, input = '', detached } = {}) {
    const child = spawn(program, args, { cwd: this.path(cwd), env: { ...this.env, ...env }, detached });
    const output = { stdout: '', stderr: '' };
    for (const name of Object.keys(output)) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    child.stdin.on('error', () => {});
    if (input !== null) child.stdin.end(input);
    const done = new Promise((settle, fail) => {
      child.on('error', fail).on('close', (code) => settle(resultOf(code, output.stdout, output.stderr)));
    });
    return { child, output, done };
  }

  /** The compiled CLI, as the user runs it in a terminal. */
  cli(args, options) {
    return this.run(process.execPath, [this.cliPath, ...args], options);
  }

  git(...args) {
    const result = this.run('git', args);
    if (result.code !== 0) throw new Error(`git ${args.join(' ')}: ${result.all}`);
    return result.stdout.trim();
  }

  commit(message = 'work') {
    if (!this.exists('.git')) this.git('init', '-q', '-b', 'main');
    this.git('add', '-A');
    // A large commit would leave a `git gc` running in the background.
    this.git('-c', 'gc.auto=0', '-c', 'maintenance.auto=false', 'commit', '-q', '--allow-empty', '-m', message);
    return this;
  }

  dispose() {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

function resultOf(code, stdout, stderr) {
  return {
    code,
    stdout,
    stderr,
    all: stdout + stderr,
    get json() {
      return JSON.parse(stdout);
    },
  };
}
