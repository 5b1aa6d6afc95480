// A scripted model on loopback. Scripts are the same for every host; each host's file has its wire format.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** One answer of the model. `tokens` is the size of context that it reports. */
export type Step = { tokens?: number } & (
  | { say: string }
  | { shell: string }
  | { write: string; content: string }
  | { spawnArchitect: string }
  /** Waits for the architect, in the way that the host's agents do. */
  | { awaitArchitect: true }
  /** A tool that only this host has. */
  | { tool: string; input: object }
  | { httpError: number }
);

/** `side` is what a host asks for its own ends: a summary, a title, a routing choice. */
export type Lane = 'agent' | 'architect' | 'side';

export interface Request {
  lane: Lane;
  /** What the host added since the model last spoke: a prompt, a tool's output, a hook's words. */
  heard: string;
  /** All that the model was sent, tools aside. */
  context: string;
}

type Move = Step | ((request: Request) => Step | Promise<Step>);
/** A list is used up a step for each request. A lone function answers them all. */
export type Script = { agent?: Move[] | Move; architect?: Move[] | Move };

export type Answer = { text: string } | { tool: string; input: object };

export interface Wire {
  /** Undefined for a request that is not for the model. `aside` is the ready answer to a side request. */
  read(url: string, body, headers): { system: string; messages: Message[]; aside?: string } | undefined;
  /** A JSON body, or the events of a stream. */
  write(answer: Answer, tokens: number, request: { url: string; body }): object | (object | string)[];
}

export interface Message {
  fromModel: boolean;
  text: string;
}

const ARCHITECT_PROMPT = "You review another agent's work";

export async function startModel(wire: Wire, answerFor: (step: Step, request: Request) => Answer) {
  const requests: (Request & { step: Step; model: string })[] = [];
  let script: Script = {};

  async function nextStep(request: Request): Promise<Step> {
    const moves = script[request.lane];
    const move = (Array.isArray(moves) ? moves.shift() : moves) ?? { say: `Nothing to add (${requests.length}).` };
    return typeof move === 'function' ? move(request) : move;
  }

  const server = createServer(async (incoming, response) => {
    const url = incoming.url ?? '';
    const body = JSON.parse(Buffer.concat(await incoming.toArray()).toString() || '{}');
    const asked = incoming.method === 'POST' && wire.read(url, body, incoming.headers);
    if (!asked) return send(response, 404, {});

    const request = requestOf(asked);
    const step: Step = asked.aside ? { say: asked.aside } : await nextStep(request);
    // Gemini names the model in the URL.
    requests.push({ ...request, step, model: body.model ?? /models\/([^:]+)/.exec(url)?.[1] });
    if ('httpError' in step) return send(response, step.httpError, errorBody(step.httpError));
    send(response, 200, wire.write(answerFor(step, request), step.tokens ?? 100, { url, body }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    follow(next: Script) {
      script = Object.fromEntries(Object.entries(next).map(([lane, it]) => [lane, Array.isArray(it) ? [...it] : it]));
    },
    close: () => server.close().closeAllConnections(),
  };
}

function requestOf({ system, messages, aside }: NonNullable<ReturnType<Wire['read']>>): Request {
  const join = (some: Message[]) => some.map(({ text }) => text).join('\n');
  const context = `${system}\n${join(messages)}`;
  const role = context.includes(ARCHITECT_PROMPT) ? 'architect' : 'agent';
  const heard = join(messages.slice(messages.findLastIndex(({ fromModel }) => fromModel) + 1));
  return { lane: aside ? 'side' : role, heard, context };
}

function errorBody(code: number) {
  const [type, message] =
    code === 429 ? ['rate_limit_error', 'Rate limit reached.'] : ['api_error', 'Scripted failure.'];
  return { type: 'error', error: { code, type, message } };
}

function send(response, status: number, body: ReturnType<Wire['write']>) {
  if (!Array.isArray(body)) {
    return response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }
  response.writeHead(status, { 'content-type': 'text/event-stream' });
  for (const event of body) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/** The words in a message's content, however the API nests them. */
export function textOf(content): string {
  if (Array.isArray(content)) return content.map(textOf).join('\n');
  if (content && typeof content === 'object') return textOf(content.text ?? content.content ?? content.output);
  return content ?? '';
}
