import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Looks, SERVER } from './confinement.ts';

/** As in `Sandbox: node(42) deny(1) file-write-create /srv/log`. The rule's own message follows on the next line. */
const REPORT = /Sandbox: .* deny\(\d+\) (?:network-outbound|file-write\S* (.+))/;
const LOOK = /Sandbox: (.*)\((\d+)\) allow file-read-(data|metadata) (.+)/;
const LOSS = /Messages dropped/i;
const PATIENCE_MS = 5000;
const POLL_MS = 50;

/** What macOS reports of the rules that carry one tag. */
export class SystemLog {
  readonly refused: string[] = [];
  readonly looks: Looks = { sought: [], listings: [] };
  private readonly reader: ChildProcess;
  private isBroken = false;

  constructor(program: string, tag: string) {
    const args = ['stream', '--style', 'compact', '--predicate', `eventMessage ENDSWITH "${tag}"`];
    const reader = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'] });
    for (const event of ['error', 'exit']) reader.on(event, () => this.close());
    createInterface(reader.stdout).on('line', (line) => {
      const report = REPORT.exec(line);
      const [, program = '', pid = '', kind, path = ''] = LOOK.exec(line) ?? [];
      if (report) this.refused.push(report[1] ?? SERVER);
      else if (kind === 'data') this.looks.listings.push({ program, pid, folder: path });
      else if (kind) this.looks.sought.push(path);
      else if (LOSS.test(line)) this.close();
    });
    this.reader = reader;
  }

  /** Tries a write that the sandbox refuses, until that is reported. False if it never is, or if reports were lost. */
  reportsWrite(prefix: string[], path: string): Promise<boolean> {
    return this.reports([...prefix, '/usr/bin/touch', path], () => this.refused.includes(path));
  }

  /** The same for a look through a link, and for a listing of another folder. */
  reportsLooks(prefix: string[], link: string, folder: string): Promise<boolean> {
    const { sought, listings } = this.looks;
    const isReported = (): boolean => sought.includes(link) && listings.some((it) => it.folder === folder);
    return this.reports([...prefix, '/bin/ls', `${link}/any`, folder], isReported);
  }

  private async reports([sandbox = '', ...args]: string[], isReported: () => boolean): Promise<boolean> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!this.isBroken && !isReported() && Date.now() < deadline) {
      spawnSync(sandbox, args, { stdio: 'ignore' });
      await sleep(POLL_MS);
    }
    return !this.isBroken && isReported();
  }

  close(): void {
    this.isBroken = true;
    this.reader.kill();
  }
}
