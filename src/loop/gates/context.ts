import { closed, type GateRule, unmet } from './gate.ts';

export const contextGate: GateRule = {
  name: 'context',
  applies: ({ light }) => !light,
  weigh({ context, stories, contract }) {
    if (context) return closed('snapshot written');
    const sketch = JSON.stringify({
      desired_outcome: '...',
      stories: stories.length > 0 ? undefined : [{ title: '...', acceptanceCriteria: ['...'] }],
      checks: contract.checks.length > 0 ? undefined : ['<test command, if any>'],
    });
    return unmet('no context snapshot', 'intake', (run) => `say what done means: ${run(`start --input '${sketch}'`)}`);
  },
};
