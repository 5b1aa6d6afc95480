import type { RealHost } from '../host.ts';
import { textOf, type Wire } from '../model.ts';

/** The smallest value that fits the schema of a side request, such as the model router's or the loop judge's. */
function emptyValue(schema) {
  if (schema.enum) return schema.enum[0];
  const type = String(schema.type).toLowerCase();
  if (type !== 'object') return { array: [], integer: 1, number: 0, boolean: false }[type] ?? 'none';
  return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([key, it]) => [key, emptyValue(it)]));
}

const partText = ({ text, functionResponse }) =>
  text ?? functionResponse?.response.output ?? functionResponse?.response.error;

const wire: Wire = {
  read(url, body) {
    if (!/:(stream)?generateContent/i.test(url)) return undefined;
    const messages = body.contents.map(({ role, parts }) => ({
      fromModel: role === 'model',
      text: textOf(parts.map(partText)),
    }));
    const schema = body.generationConfig?.responseJsonSchema ?? body.generationConfig?.responseSchema;
    const ready = schema ? JSON.stringify(emptyValue(schema)) : '<state_snapshot>Some work was done.</state_snapshot>';
    const isTurn = url.includes(':stream') && body.tools?.length;
    return { system: textOf(body.systemInstruction?.parts), messages, aside: isTurn ? undefined : ready };
  },

  write(answer, tokens, { url }) {
    const part = 'tool' in answer ? { functionCall: { name: answer.tool, args: answer.input } } : answer;
    const reply = {
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 10, totalTokenCount: tokens + 10 },
    };
    return url.includes(':stream') ? [reply] : reply;
  },
};

const SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  model: { name: 'gemini-2.5-pro' },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
};

export const gemini: RealHost = {
  id: 'gemini',
  invocation: '/ralph',
  review: 'reported',
  wire,
  tools: {
    shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
    write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
    spawnArchitect: (prompt) => ({ tool: 'invoke_agent', input: { agent_name: 'ralph-architect', prompt } }),
    report: (result) => ({ tool: 'complete_task', input: { result } }),
  },
  setUp: (url, project) => ({
    env: { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_NO_RELAUNCH: 'true' },
    files: {
      '.gemini/settings.json': JSON.stringify(SETTINGS),
      '.gemini/trustedFolders.json': JSON.stringify({ [project]: 'TRUST_FOLDER' }),
    },
  }),
  grants: ['--approval-mode=auto_edit'],
  headless: (prompt) => ['-p', prompt],
  interactive: { ready: /Type your message/ },
};
