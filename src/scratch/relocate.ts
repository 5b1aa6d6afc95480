import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { fromRaw, toRaw } from '../git/raw-path.ts';
import { isInside, portableRelative } from '../support/paths.ts';
import { escapeRegExp } from '../support/regexp.ts';

/** A real file or folder, and what stands in for it in the copy. */
export type Move = [from: string, to: string];

/** Puts each stand-in wherever a text names the real path: in a command, a variable, a `.env` or a script's first line. */
export class Relocation {
  readonly moves: Move[] = [];
  private readonly targets = new Map<string, string>();
  private pattern = /(?!)/g;

  constructor(moves: Move[]) {
    for (const move of moves) this.add(move);
  }

  add([from, to]: Move): void {
    this.moves.push([from, to]);
    for (const spelling of spellingsOf(from)) this.targets.set(toRaw(spelling), toRaw(to));
    const longestFirst = [...this.targets.keys()].sort((a, b) => b.length - a.length);
    const names = longestFirst.map(escapeRegExp).join('|');
    this.pattern = RegExp(`(?:(?<![\\w.~-])|(?<=\\B-[A-Z]))(?:${names})(?![\\w-]|\\.\\w)`, 'g');
  }

  text(text: string): string {
    return fromRaw(this.raw(toRaw(text)));
  }

  /** The same buffer when it names no real path, or is no text. */
  bytes(bytes: Buffer): Buffer {
    const isNamed = [...this.targets.keys()].some((name) => bytes.includes(name, 0, 'latin1'));
    return isNamed && !bytes.includes(0) ? Buffer.from(this.raw(bytes.toString('latin1')), 'latin1') : bytes;
  }

  /** The stand-in of an absolute path, if it has one. */
  path(path: string): string | undefined {
    const [from, to] = this.moves.find(([it]) => isInside(it, path)) ?? [];
    return from && to + path.slice(from.length);
  }

  private raw(text: string): string {
    return text.replace(this.pattern, (name) => this.targets.get(name) ?? name);
  }
}

/** People also spell a path from their home folder, as a URL, or through a link, such as macOS's `/tmp` and `/var`. */
function spellingsOf(path: string): string[] {
  const { PWD = '' } = process.env;
  const below = existsSync(PWD) && isInside(path, realpathSync(PWD)) ? realpathSync(PWD).slice(path.length) : undefined;
  const linked = below !== undefined && PWD.endsWith(below) ? [PWD.slice(0, PWD.length - below.length)] : [];
  const fromHome = isInside(homedir(), path) ? portableRelative(homedir(), path) : '';
  const homes = fromHome ? ['~', '$HOME', `\${HOME}`].map((home) => `${home}/${fromHome}`) : [];
  const withoutPrivate = process.platform === 'darwin' ? path.replace(/^\/private(?=\/(?:tmp|var)\/)/, '') : path;
  return [path, withoutPrivate, encodeURI(path), path.replaceAll(' ', '\\ '), ...linked, ...homes].filter(Boolean);
}
