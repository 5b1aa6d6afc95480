import { CHECK, FIX, project, verdict } from './runner-project.ts';

/** Every kind of markup, and an escape sequence that would clear the screen. */
export const MARKUP = '<img src=x onerror="document.title=1"> **bold** [link](x) \x1b[2J';

/** A full loop that failed a check and a review before it passed. */
export function passedLoop() {
  const stories = [{ id: 'A', title: `Fix ${MARKUP}`, acceptanceCriteria: ['`code.txt` says fixed'], passes: false }];
  const box = project(
    `case $N in
      1) ralph-hooks start --input '{"desired_outcome":"It is fixed"}'; echo no > code.txt ;;
      2) ${FIX}; ralph-hooks story pass A --evidence "code.txt:1"
         ralph-hooks record --input '{"kind":"deslop","status":"pass","summary":"Nothing to remove"}'
         ralph-hooks record --input '{"kind":"gap","status":"info","summary":"</li><script>alert(1)</script>"}' ;;
      3) echo more > '<b>.txt' ;;
    esac`,
    {
      files: { 'prd.json': JSON.stringify({ userStories: stories }) },
      architect: `if [ $N = 1 ]; then printf '%s\\n' '\`\`\`' '# Too short'; ${verdict('REJECT')}; else ${verdict('APPROVE')}; fi`,
    },
  );
  box.ralph('--id', 'demo', '--prd', 'prd.json', '--verify', CHECK, '--', `fix ${MARKUP}`);
  return box;
}

/** A running loop whose check has just failed, noisily. */
export function failingLoop(task = 'fix it') {
  const box = project('true', { files: { 'check.sh': `printf 'expected \\033]0;title\\007 %0200d\\n' 1; exit 1` } });
  const intake = {
    desired_outcome: 'Fixed',
    stories: [{ title: 'Parse', acceptanceCriteria: ['An empty string parses'] }],
  };
  box.cli(['start', task, '--id', 'demo', '--verify', 'sh check.sh', '--input', JSON.stringify(intake)]);
  box.cli(['verify']);
  return box;
}

export function scoredLoop(scores) {
  const box = project('true');
  box.cli(['start', '--goal', 'go faster', '--keep-policy', 'score_improvement']);
  for (const score of scores) {
    box.cli(['next']);
    box.cli(['check', '--verifier-exit', '1', '--note', 'too slow', '--score', String(score)]);
  }
  return box;
}
