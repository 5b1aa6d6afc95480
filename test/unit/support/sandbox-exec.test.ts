// Stand-ins play macOS's two programs, so this shows how we use them, and not that macOS answers so.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { sandboxExec } from '../../../src/support/confinement/sandbox-exec.ts';

/** It runs nothing. It reports a `touch` as a refused write, an `ls` as two looks, and any other program as the words that follow it. */
const SANDBOX = `tag=$(echo "$2" | sed -n 's/.*(with message "\\(.*\\)"))$/\\1/p' | sort -u)
report() { printf 'E  kernel[0:1f] (Sandbox) Sandbox: node(42) %s\\n%s\\n' "$1" "$tag" >> "$(dirname "$0")/reports"; }
case $3 in
  */touch) report "deny(1) file-write-create $4" ;;
  */ls) report "allow file-read-metadata $(dirname "$4")"; report "allow file-read-data $5" ;;
  *) case $4 in allow*) report "$4" ;; *) report "deny(1) $4" ;; esac ;;
esac`;

/** It starts late, lags, and passes on only the reports that end as the predicate says. `onReport` may break it. */
const logThat = (onReport = '') => `#!/usr/bin/env node
const read = () => require('fs').readFileSync(__dirname + '/reports', 'utf8').match(/.*\\n.*\\n/g) ?? [];
const tag = /ENDSWITH "(.*)"/.exec(process.argv.at(-1))[1];
let seen = read().length;
setInterval(() => {
  for (const report of read().slice(seen)) {
    seen++;
    ${onReport};
    if (report.endsWith(tag + '\\n')) process.stdout.write(report);
  }
}, 100);`;

const refusedBy = async (log, attempts) => (await reportOf(log, attempts))?.refused;

async function reportOf(log, attempts, decoyFolders?) {
  const bin = realpathSync(mkdtempSync(`${tmpdir()}/rh-`));
  onTestFinished(() => rmSync(bin, { recursive: true }));
  for (const [name, text] of Object.entries({ 'sandbox-exec': `#!/bin/sh\n${SANDBOX}`, log, reports: '' })) {
    writeFileSync(`${bin}/${name}`, text);
    chmodSync(`${bin}/${name}`, 0o755);
  }
  const { prefix, finish } = await sandboxExec(bin).start({ writable: [], blocked: [5432], decoyFolders }, bin);
  for (const attempt of attempts) spawnSync(prefix[0], [...prefix.slice(1), 'node', attempt]);
  return finish();
}

test('a run that was refused nothing has an empty list', async () => {
  expect(await refusedBy(logThat(), [])).toEqual([]);
});

test('the last refusals of a run are waited for', async () => {
  const attempts = ['file-write-unlink /srv/my uploads/a', 'network-outbound remote:*:5432'];
  expect(await refusedBy(logThat(), attempts)).toEqual(['/srv/my uploads/a', 'server']);
});

test.each([
  ['may not be read', '#!/bin/sh\nexit 64'],
  ['cannot be started', '#!/nowhere'],
  ['reports nothing', logThat('continue')],
  ['ends during the run', logThat("if (report.includes('/srv')) process.exit()")],
  ['loses reports', logThat("if (report.includes('/srv')) console.log('=== Messages dropped during live streaming')")],
])('a log that %s leaves the refusals unknown', async (_, log) => {
  expect(await refusedBy(log, ['file-write-data /srv/a'])).toBeUndefined();
});

test('a look at a decoy and a listing are reported', async () => {
  const attempts = ['allow file-read-metadata /copy/my rates', 'allow file-read-data /copy'];
  const { refused, looks } = await reportOf(logThat(), attempts, ['/copy']);
  expect([refused, looks.sought.at(-1)]).toEqual([[], '/copy/my rates']);
  expect(looks.listings.at(-1)).toEqual({ program: 'node', pid: '42', folder: '/copy' });
});

test.each(['metadata', 'data'])(
  'a log that does not report our own read of %s leaves the looks unknown',
  async (kind) => {
    const log = logThat(`if (report.includes('file-read-${kind}')) continue`);
    expect(await reportOf(log, ['file-write-data /srv/a'], ['/copy'])).toEqual({ refused: ['/srv/a'] });
  },
);

test('other machines are refused only where a server is withheld, and a blocked port stays so', () => {
  const networkRules = (withholds) =>
    sandboxExec()
      .prefixFor({ writable: [], blocked: [], blockedLocally: [6379], withholds })[2]
      .match(/\w+ network-outbound \(.*?\)/g)
      .map((rule) => rule.replace(/ network.*?"|"\)/g, ' ').trim());
  expect(networkRules(false)).toEqual(['deny localhost:6379']);
  expect(networkRules(true)).toEqual(['deny *:*', 'allow localhost:*', 'deny localhost:6379']);
});

test('offline, all is refused but lookups, logs and what may be its own', () => {
  const confinement = { writable: ['/cache'], blocked: [], blockedLocally: [6379], offline: { folders: ['/copy'] } };
  const rules = sandboxExec().prefixFor(confinement)[2].split('\n');
  expect(rules.filter((it) => it.includes('network')).map((it) => /^\((\w+).*?"(.*?)"/.exec(it).slice(1))).toEqual([
    ['deny', 'ralph-hooks'],
    ['allow', 'localhost:*'],
    ['allow', '/private/var/run/mDNSResponder'],
    ['allow', '/private/var/run/syslog'],
    ['allow', '/copy'],
    ['deny', 'localhost:6379'],
  ]);
});
