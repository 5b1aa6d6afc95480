import { fold } from '../../../src/loop/fold.ts';

export const BASELINE = 'tree-0';

/** A ledger and a working tree in memory, for the pure core. */
export class Simulation {
  entries = [];
  tree = BASELINE;
  now = 0;

  constructor(contract = {}) {
    this.add({
      type: 'started',
      version: 1,
      id: 'loop',
      by: 'user',
      driver: 'hook',
      unattended: false,
      owner: { session: 's', hooked: true, hearsUser: true, witnessesReview: true, invocation: '/ralph' },
      place: { worktree: '/project', repository: null, branch: null, head: null },
      folder: '/project',
      baseline: { tree: BASELINE, head: null, digest: '', ignore: [], leaveOut: [] },
      contract: {
        task: 'task',
        checks: [{ command: 'check', by: 'user' }],
        maxIterations: 50,
        maxMinutes: 480,
        stallWindow: 3,
        light: false,
        deslop: true,
        selfReview: false,
        protect: [],
        goal: false,
        keepPolicy: 'pass_only',
        plateauWindow: 3,
        ...contract,
      },
    });
  }

  add(...events) {
    for (const event of events)
      this.entries.push({ ...event, n: this.entries.length + 1, at: new Date(this.now).toISOString() });
  }

  get loop() {
    return fold(this.entries);
  }

  /** The tree named `cheat` lacks a test of the baseline. */
  get seen() {
    const findings = this.tree === 'cheat' ? [{ kind: 'tests-removed', items: [{ key: 'a', label: 'a' }] }] : [];
    return { now: this.now, tree: this.tree, changes: [], editedTests: [], findings, screenshotExists: false };
  }
}
