import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { SERVER } from './confinement.ts';

/** As in `Sandbox: node(42) deny(1) file-write-create /srv/log`. The rule's own message follows on the next line. */
const REPORT = /Sandbox: .* deny\(\d+\) (?:network-outbound|file-write\S* (.+))/;
const LOSS = /Messages dropped/i;
const PATIENCE_MS = 5000;
const POLL_MS = 50;

/** What macOS reports of the rules that carry one tag. */
export class SystemLog {
  readonly refused: string[] = [];
  private readonly reader: ChildProcess;
  private isBroken = false;

  constructor(program: string, tag: string) {
    const args = ['stream', '--style', 'compact', '--predicate', `eventMessage ENDSWITH "${tag}"`];
    const reader = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'] });
    for (const event of ['error', 'exit']) reader.on(event, () => this.close());
    createInterface(reader.stdout).on('line', (line) => {
      const report = REPORT.exec(line);
      if (report) this.refused.push(report[1] ?? SERVER);
      else if (LOSS.test(line)) this.close();
    });
    this.reader = reader;
  }

  /** Tries a write that the sandbox refuses, until that is reported. False if it never is, or if reports were lost. */
  async reportsWrite([sandbox = '', ...args]: string[], path: string): Promise<boolean> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!this.isBroken && !this.refused.includes(path) && Date.now() < deadline) {
      spawnSync(sandbox, [...args, '/usr/bin/touch', path], { stdio: 'ignore' });
      await sleep(POLL_MS);
    }
    return !this.isBroken && this.refused.includes(path);
  }

  close(): void {
    this.isBroken = true;
    this.reader.kill();
  }
}
