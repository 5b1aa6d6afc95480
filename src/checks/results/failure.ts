import { existsSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import type { TestResult } from '../../loop/test-result.ts';
import { CAUSE } from '../../support/failure-line.ts';
import { isInside, portableRelative } from '../../support/paths.ts';
import type { Mask } from '../../support/secrets.ts';
import { fitting } from '../output.ts';
import type { RawTest } from './runner-report.ts';

const MAX_LINES = 12;
const MAX_BYTES = 1000;
const WIDEST = 200;
const MAX_FRAMES = 100;
const FRAME = /^\s+at (?:.*[:(]|<anonymous>|async )/;
const FRAME_PLACE = /^\s+at (?:async )?(?:[^(]*[^(/]\(|.* \()?(.+?):(\d+)(?::\d+)?\)?(?: \{)?$/;
const MENTIONED_PLACE = /(?<![\w./@-])([\w./@-]{1,200}\.\w{1,6})(?::|", line )(\d+)/g;
const LIBRARY = /(?:^|\/)(?:node_modules|site-packages|vendor|\.venv)\//;
const CLUTTER =
  /^\s*(?:Node\.js v\d|node:internal\/|● Test suite failed to run|note: run with `RUST_BACKTRACE|Use -v to get more diff|$)/;

/** Makes a runner's error short, and finds where in the project it arose. */
export class FailureReader {
  private readonly prefixes: string[];
  private readonly ownFiles = new Map<string, string | undefined>();

  constructor(
    private readonly root: string,
    private readonly mask: Mask = String,
  ) {
    // A test's name must be the same in a copy, though it may hold the path bare or without its first slash.
    const partial = root.lastIndexOf('/') > 0 ? [`${root.slice(1)}/`, root] : [];
    this.prefixes = [`${pathToFileURL(root)}/`, `${root}${sep}`, ...partial];
  }

  withoutRoot(text: string): string {
    return this.prefixes.reduce((rest, prefix) => rest.replaceAll(prefix, ''), text);
  }

  read({ error = '', file }: RawTest, folder: string): Pick<TestResult, 'message' | 'place'> {
    const lines = stripVTControlCharacters(String(error))
      .split(/\r?\n/)
      .map((line) => (line.length > 500 ? `${line.slice(0, 500)}...` : line));
    const text = lines.filter((line) => !FRAME.test(line) && !CLUTTER.test(line)).slice(0, 200);
    const frames = lines
      .filter((line) => FRAME.test(line))
      .slice(0, MAX_FRAMES)
      .map((line) => line.match(FRAME_PLACE));
    const mentions = this.withoutRoot(text.join('\n')).matchAll(MENTIONED_PLACE);
    // Go and Rust name files from the test's package.
    const folders = [...(file ? [resolve(folder, file), resolve(folder, file, '..')] : []), folder, this.root];
    const message = messageOf(text.map((line) => this.mask(this.withoutRoot(line))));
    for (const [, path = '', line] of [...frames.filter((it) => it !== null), ...mentions]) {
      const own = folders.map((it) => this.ownFile(it, path)).find(Boolean);
      if (own) return { ...(message && { message }), place: `${own}:${line}` };
    }
    return message ? { message } : {};
  }

  private ownFile(folder: string, path: string): string | undefined {
    const key = `${folder}\0${path}`;
    if (!this.ownFiles.has(key)) {
      const absolute = resolve(
        folder,
        path.startsWith('file:') ? unescapeUrl(path.replace(/^file:\/\/(?:\/(?=\w:))?|\?.*/g, '')) : path,
      );
      const name = portableRelative(this.root, absolute);
      this.ownFiles.set(
        key,
        isInside(this.root, absolute) && !LIBRARY.test(name) && existsSync(absolute) ? name : undefined,
      );
    }
    return this.ownFiles.get(key);
  }
}

function messageOf(all: string[]): string {
  // What a crashing program printed first may be long. Its cause must not be cut off.
  const cause = all.findIndex((line) => CAUSE.test(line));
  const lines = all.slice(cause >= MAX_LINES - 3 ? cause : 0).map((line) =>
    line
      .replaceAll('\t', '  ')
      .replace(/\p{Cc}/gu, '')
      .trimEnd(),
  );
  const indent = Math.min(...lines.map((line) => line.length - line.trimStart().length));
  const shown = lines
    .map((line) => line.slice(indent))
    .map((line) => (line.length > WIDEST ? `${[...line].slice(0, WIDEST).join('')}...` : line));
  const kept = fitting(shown, MAX_LINES, MAX_BYTES);
  return [...kept, ...(kept.length < shown.length ? ['...'] : [])].join('\n');
}
