import { appendFileSync, existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import type { Entry, LoopEvent } from '../loop/events.ts';
import { fold } from '../loop/fold.ts';
import type { Loop } from '../loop/state.ts';
import { needsHooks } from '../loop/stop.ts';
import { ifWritable, PRIVATE, readIfPresent, replaceFile } from '../support/files.ts';
import { Refusal } from '../support/refusal.ts';
import { mirrorBaseline, writeBaseline } from './baseline.ts';
import { begins, type Chain, EMPTY_CHAIN, extend, mend, refuseNewerVersion } from './chain.ts';
import { writeDocuments, writeStories } from './documents.ts';
import { copyFile, ensureStateFolder, type LoopRef, loopFile, registerRoot } from './layout.ts';
import { withLock } from './lock.ts';
import { secretsSeen } from './secrets-seen.ts';
import { setMarker } from './sessions.ts';

export const LEDGER = 'ledger.jsonl';

/** Both files as they were read, and the history that they add up to. */
interface LedgerFiles {
  ledger: string | undefined;
  copy: string;
  chain: Chain;
}

/** One loop's append-only history on disk, with its copy in the home folder. */
export class Ledger {
  loop: Loop;
  /** Why the documents or the PRD lag behind the last update. The next one catches up. */
  unwritten?: string;

  private constructor(
    readonly ref: LoopRef,
    private files: LedgerFiles,
  ) {
    this.loop = fold(files.chain.entries);
  }

  /** Reads without writing, whatever state the files are in. */
  static peek(ref: LoopRef): Ledger {
    return new Ledger(ref, read(ref));
  }

  /** Reads, and restores a ledger that is missing, cut or edited. */
  static open(ref: LoopRef): Ledger {
    const ledger = Ledger.peek(ref);
    if (findDamage(ledger.files)) ledger.update();
    return ledger;
  }

  static create(ref: LoopRef, events: LoopEvent[], baseline: Buffer): Ledger {
    ensureStateFolder(ref.root);
    const path = loopFile(ref, LEDGER);
    return withLock(path, () => {
      if (existsSync(path)) throw new Refusal(`A loop named ${ref.id} exists already. Choose another --id.`);
      const chain = extend(EMPTY_CHAIN, withSecretsSeen(events), new Date());
      const ledger = new Ledger(ref, { ledger: chain.text, copy: '', chain });
      writeBaseline(ref, baseline);
      writeStories(ref, ledger.loop, chain.entries);
      // The copy of a deleted loop of this name would outrank the new ledger.
      ifWritable(() => rmSync(copyFile(ref), { recursive: true, force: true }));
      replaceFile(path, chain.text, { mode: PRIVATE });
      ledger.publish(chain.entries);
      return ledger;
    });
  }

  get entries(): readonly Entry[] {
    return this.files.chain.entries;
  }

  /** Appends what `decide` makes of the latest state. It runs under the lock, so it must be quick. */
  update(decide: (loop: Loop) => LoopEvent[] = () => []): void {
    ensureStateFolder(this.ref.root);
    withLock(loopFile(this.ref, LEDGER), () => {
      this.load(read(this.ref, this.files));
      this.repair();
      this.append(decide(this.loop));
    });
  }

  private load(files: LedgerFiles): void {
    if (files.chain !== this.files.chain) this.loop = fold(files.chain.entries);
    this.files = files;
  }

  private repair(): void {
    const damage = findDamage(this.files);
    if (!damage) return;
    const { ledger, chain } = this.files;
    if (ledger)
      writeFileSync(loopFile(this.ref, `ledger.damaged-${chain.entries.length}.jsonl`), ledger, { mode: PRIVATE });
    replaceFile(loopFile(this.ref, LEDGER), chain.text, { mode: PRIVATE });
    mirrorBaseline(copyFile(this.ref), loopFile(this.ref));
    this.append([{ type: 'repaired', damage }]);
  }

  private append(events: LoopEvent[]): void {
    const before = this.files.chain;
    const chain = events.length > 0 ? extend(before, withSecretsSeen(events, this.loop.secrets), new Date()) : before;
    const added = chain.entries.slice(before.entries.length);
    const loop = added.length > 0 ? fold(chain.entries) : this.loop;
    writeStories(this.ref, loop, added);
    if (added.length > 0) appendLines(loopFile(this.ref, LEDGER), before.text, chain.text.slice(before.text.length));
    this.files = { ...this.files, ledger: chain.text, chain };
    this.loop = loop;
    this.publish(added);
  }

  /** Brings everything that follows from the ledger up to date. What the ledger holds has happened, even if this fails. */
  private publish(added: readonly Entry[]): void {
    ifWritable(() => this.updateCopy());
    setMarker(this.ref, needsHooks(this.loop) ? this.loop.owner?.session : undefined);
    this.unwritten = writeDocuments(this.ref, this.loop, this.entries, added);
  }

  private updateCopy(): void {
    const { copy, chain } = this.files;
    const path = copyFile(this.ref, LEDGER);
    if (copy && begins(chain.text, copy)) appendFileSync(path, chain.text.slice(copy.length));
    else {
      registerRoot(this.ref.root);
      mirrorBaseline(loopFile(this.ref), copyFile(this.ref));
      replaceFile(path, chain.text, { mode: PRIVATE });
    }
    this.files = { ...this.files, copy: chain.text };
  }
}

function withSecretsSeen(events: LoopEvent[], known?: string[]): LoopEvent[] {
  const isNoted = events.some(({ type }) => type === 'secrets-seen');
  return isNoted ? events : [...events, ...secretsSeen(() => [JSON.stringify(events)], known)];
}

/** All of the lines or none: on a disk that fills up, the first of them would otherwise count alone. */
function appendLines(path: string, before: string, lines: string): void {
  try {
    appendFileSync(path, lines);
  } catch (error) {
    ifWritable(() => truncateSync(path, Buffer.byteLength(before)));
    throw error;
  }
  // Two processes can both take over a dead one's lock. Only the one whose lines came first may succeed.
  if (!readFileSync(path).subarray(Buffer.byteLength(before)).toString().startsWith(lines)) {
    throw new Refusal('Another process wrote to the ledger at the same moment. Run the command again.');
  }
}

export function ledgerExists(ref: LoopRef): boolean {
  return existsSync(loopFile(ref, LEDGER)) || (existsSync(ref.root) && existsSync(copyFile(ref, LEDGER)));
}

function read(ref: LoopRef, last?: LedgerFiles): LedgerFiles {
  const path = loopFile(ref, LEDGER);
  // The copy is written second, so reading it first never makes the ledger look cut.
  const copy = readIfPresent(copyFile(ref, LEDGER)) ?? '';
  const ledger = readIfPresent(path);
  if (last && last.ledger === ledger && last.copy === copy) return last;
  refuseNewerVersion(ledger ?? copy, path);
  const chain = mend(ledger ?? '', copy, last?.chain);
  if (chain.entries.length === 0) {
    throw new Refusal(`${path} is damaged from its first line, and has no copy. Remove its folder and start again.`);
  }
  return { ledger, copy, chain };
}

function findDamage({ ledger, chain }: LedgerFiles): string | undefined {
  if (ledger === chain.text) return undefined;
  if (ledger === undefined) return 'missing';
  return chain.text.startsWith(ledger) || (ledger.startsWith(chain.text) && !ledger.endsWith('\n')) ? 'cut' : 'edited';
}
