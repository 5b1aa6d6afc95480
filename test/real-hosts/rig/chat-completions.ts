import { randomUUID } from 'node:crypto';
import { textOf, type Wire } from './model.ts';

/** OpenAI's Chat Completions API, which two hosts speak. */
export const chatCompletions: Wire = {
  read(url, body) {
    if (!url.endsWith('/chat/completions')) return undefined;
    const messages = body.messages.map((it) => ({ fromModel: it.role === 'assistant', text: textOf(it) }));
    return { system: '', messages, aside: body.tools?.length > 1 ? undefined : 'ok' };
  },

  write(answer, tokens, { body }) {
    const id = randomUUID();
    const call = 'tool' in answer && { name: answer.tool, arguments: JSON.stringify(answer.input) };
    const message = call
      ? { role: 'assistant', content: null, tool_calls: [{ index: 0, id, type: 'function', function: call }] }
      : { role: 'assistant', content: answer.text };
    const choice = { index: 0, finish_reason: call ? 'tool_calls' : 'stop' };
    const usage = { prompt_tokens: tokens, completion_tokens: 10, total_tokens: tokens + 10 };
    const base = { id, created: 0, model: body.model, usage };
    if (!body.stream) return { ...base, object: 'chat.completion', choices: [{ ...choice, message }] };
    return [{ ...base, object: 'chat.completion.chunk', choices: [{ ...choice, delta: message }] }, '[DONE]'];
  },
};
