import { describe, expect, test } from 'vitest';
import { armed, expectBlock, expectPass, light, openGates, project, succeeded } from '../../support/loops.ts';
import { FIX, SUM_PROJECT } from '../../support/sum-project.mjs';

describe('a read-only task', () => {
  test('passes on an untouched tree, with cleanliness in its audit', () => {
    const { box, agent } = project();
    agent.type('/ralph review sum.js, do not modify files');
    agent.run('start', { stories: [{ title: 'Review', acceptanceCriteria: ['The faults of sum.js are listed'] }] });
    box.write(FIX);
    expect(agent.status()).toMatchObject({ workspace_cleanliness: 'modified', modified_files: ['sum.js'] });
    expectBlock(agent, /read_only: changed: sum\.js/);

    box.write(SUM_PROJECT);
    agent.run('artifact', 'write', { path: 'reports/review.md', content: 'It subtracts' });
    agent.run('story', 'pass', 'US-001', '--evidence', 'reports/review.md');
    agent.run('record', { kind: 'verification', status: 'pass', summary: 'Read it' });
    agent.review();
    const { completion_audit: audit } = agent.run('complete', '--json').json;
    expect(audit.verification_evidence).toContain('witnessed: workspace_cleanliness: verified_clean');
    expect(agent.stop('No files were changed.').notice).toMatch(/^Ralph: passed/);
  });

  test.each(['No files were changed.', '没有修改任何文件'])('may not claim "%s" of a modified tree', (claim) => {
    const { box, agent } = armed('--read-only');
    box.write(FIX);
    const audit = { passed: true, prompt_to_artifact_checklist: ['review'], verification_evidence: [claim] };
    const sentence = 'The workspace cleanliness check failed: sum.js changed.';
    expect(agent.run('complete', { completion_audit: audit })).toMatchObject({
      code: 3,
      stderr: expect.stringContaining(sentence),
    });
    agent.run('block', '--reason', 'Someone edits sum.js');
    expect(agent.stop(claim).reason).toContain(sentence);
    expect(agent.stop(claim)).toMatchObject({
      blocked: false,
      notice: expect.stringContaining('files changed, though the task was read-only'),
    });
  });

  test('is not verified when no fingerprint can be taken', () => {
    const { box, agent } = armed('--read-only');
    box.write({ '.git/index': 'broken' });
    expect(agent.status().workspace_cleanliness).toBe('not_verified');
    expect(agent.stop('Confirmed no modification.').reason).toContain('could not run');
  });

  test('can be waived when wording set it, and not when the flag did', () => {
    const { box, agent } = armed('--read-only');
    expect(agent.run('waive', 'read_only', '--reason', 'x').code).toBe(3);
    agent.type('/ralph no source changes, see what is wrong in the docs');
    box.write({ 'README.md': '' });
    expect(openGates(agent)).toContain('read_only');
    succeeded(agent.run('waive', 'read_only', '--reason', 'Docs are no source'));
    expect(openGates(agent)).not.toContain('read_only');
  });
});

describe('a visual task', () => {
  const SHOT = '.ralph-hooks/reports/shot.png';
  const verdict = (score, word, more = {}) => ({ score, verdict: word, screenshot: SHOT, ...more });

  test('needs a pass of 90 or more, on this tree, with a screenshot that exists', () => {
    const { box, agent } = light('-i design.png --images-dir test', { 'design.png': 'image' });
    const status = agent.status();
    expect(status).toMatchObject({ visual_reference_images: ['design.png'], visual_images_dir: 'test' });
    expect(box.read(`.ralph-hooks/loops/${status.id}/session-instructions.md`)).toMatch(
      /fix the failing test.*design\.png.*cleanup/s,
    );
    box.write(FIX);
    agent.run('verify');
    expect(agent.run('record-visual', verdict(95, 'pass')).stderr).toContain('does not exist');
    expect(agent.run('record-visual', verdict(95, 'pass', { screenshot: 'design.png' })).stderr).toContain(
      'is the reference',
    );
    box.write({ [SHOT]: 'image' });
    expect(agent.run('record-visual', verdict(101, 'pass')).code).toBe(2);
    agent.run('record-visual', verdict(89, 'pass', { differences: ['The header is too tall'] }));
    expectBlock(agent, /needs pass at 90.*The header is too tall/s);
    agent.run('record-visual', verdict(95, 'revise'));
    expect(openGates(agent)).toEqual(['visual']);

    agent.run('record-visual', verdict(90, 'pass'));
    box.write({ 'style.css': '' });
    expectBlock(agent, /no visual verdict since style\.css changed/);
    box.remove('style.css');
    box.remove(SHOT);
    expectBlock(agent, /screenshot .* is gone/);
    box.write({ [SHOT]: 'image' });
    expect(expectPass(agent)).toContain('reported: visual verdict pass at 90');
  });

  test('is also set by --url or the intake, and a missing reference arms nothing', () => {
    const { agent } = project();
    expect(agent.type('/ralph match it -i gone.png').reason).toContain('gone.png is not a file');
    agent.type('/ralph match it --url https://example.com');
    expect(openGates(agent)).toContain('visual');
    agent.type('/ralph make it pretty');
    agent.run('start', { visual: true });
    expect(openGates(agent)).toContain('visual');
  });
});
