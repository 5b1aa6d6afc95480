import { expect, test } from 'vitest';
import { masked, secretMask, valueMask } from '../../../src/support/secrets.ts';

const mask = secretMask(
  [
    {
      SIGNING_KEY2: 'numbered-name',
      NPM_TOKEN: 'npm_abcdef',
      DEPLOY_KEY: 'first-line\nsecond-line',
      DATABASE_URL: 'postgres://app:s3cretpw@db/app',
      USE_AUTH: 'true',
      HASH_SALT: 'Horse"Batt\\ery9',
      TOKEN_STORAGE: 'localStorage',
      MAX_TOKENS: '100000',
      SSH_AUTH_SOCK: '/tmp/agent',
      PWD: '/some/folder',
    },
  ],
  ['PGPASSWORD=opensesame psql'],
);

test.each([
  ['got npm_abcdef, then second-line', 'got ***, then ***'],
  ['wrong password opensesame or s3cretpw', 'wrong password *** or ***'],
  ['cut at opensesa...\nand second-l..., but not opensesa', 'cut at ***...\nand ***..., but not opensesa'],
  ['numbered-name, secretKey: "a", privateKey: "b"', '***, secretKey: ***, privateKey: ***'],
  ['GH_TOKEN=x npm test', 'GH_TOKEN=*** npm test'],
  ['sh -c "A=1 STRIPE_SECRET_KEY=\'a b\' make"', 'sh -c "A=1 STRIPE_SECRET_KEY=*** make"'],
  ['deploy --api-key abc --password=def', 'deploy --api-key *** --password=***'],
  ['+ const apiKey = "abc";', '+ const apiKey = ***;'],
  ['{"client_secret": "abc"}', '{"client_secret": ***}'],
  ['https://me:abc@example.com', 'https://me:***@example.com'],
  ['curl -H "X-Api-Key: abc123" x', 'curl -H "X-Api-Key: ***" x'],
  ["expected 'opensesa…' to be", "expected '***…' to be"],
  [JSON.stringify(['Horse"Batt\\ery9']), '["***"]'],
  ['{"password":"a\\"b"}', '{"password":***}'],
  ['?s=Horse%22Batt%5Cery9', '?s=***'],
  ['login with password: hunter2 failed', 'login with password: *** failed'],
  ['  password: x', '  password: ***'],
  ['https://abcdefghijklmnop0123@example.com/', 'https://***@example.com/'],
  [`sent ghp_${'a1'.repeat(18)} along`, 'sent *** along'],
  ['Authorization: Bearer abcdefghijklmnop', 'Authorization: Bearer ***'],
])('%s is masked', (text, expected) => expect(mask(text)).toBe(expected));

test.each([
  'true, 100000, /tmp/agent and /some/folder',
  'TOKEN="$TOKEN" KEY_FILE=a TOKEN_FILE=b make',
  'const token = next(); if (token===1) key = "name"',
  'the token has expired',
  'Reset password: send an email',
  'Unexpected token: punc',
  'not committed, as it looks like a secret: .env.local',
  '{ token: user.token, password: hash } in localStorage',
  'function login(password: string) at ssh://git@example.com',
])('%s stays', (text) => expect(mask(text)).toBe(text));

test('a secret that equals one of our own words or ids leaves those whole', () => {
  const hide = secretMask([{ CACHE_KEY: 'abc123', DB_PASSWORD: 'config' }]);
  const data = { base_commit: 'abc123', by: 'config', command: 'run config abc123' };

  expect(masked(data, hide)).toEqual({ ...data, command: 'run *** ***' });
});

test('a password that is a plain word is masked only as a word, and not at all in what the agent must read', () => {
  const env = [{ DB_PASS: 'secret', API_TOKEN: 'tok_123456' }];
  const text = 'src/secret.ts: the secretary sent tok_123456';

  expect(secretMask(env)(text)).toBe('src/***.ts: the secretary sent ***');
  expect(valueMask(env, [], { sparesWords: true })(text)).toBe('src/secret.ts: the secretary sent ***');
});

test.each(['', 'a:', 'ab:', 'abc:'])('a value is masked in base64 and hex, after %j', (before) => {
  const value = 'correct?horse>battery';
  for (const encoding of ['base64', 'base64url', 'hex']) {
    const shown = valueMask([{ API_TOKEN: value }])(Buffer.from(`${before}${value}!`).toString(encoding));
    expect(shown).toMatch(/^[\w+/-]{0,4}\*\*\*$/);
  }
});

test.each([
  'sk-ant-oat01-',
  'sk-ant-admin01-',
  'sk-proj-',
  'ghr_',
  '//npm.example/:_auth=',
  '//npm.example/:_password=',
])('a token that begins %s is masked', (start) =>
  expect(secretMask([])(`got ${start}${'aB3d'.repeat(19)}`)).not.toContain('aB3d'),
);

test.each([
  [{ CHAT_WEBHOOK_URL: 'https://chat.example/hooks/abc' }, 'to https://chat.example/hooks/abc', 'to ***'],
  [{ API_AUTH_HEADER: 'opaque-value-1' }, 'sent opaque-value-1', 'sent ***'],
  [{ REDIS_URL: 'redis://me:R3d%40isPw@localhost' }, 'with R3d@isPw', 'with ***'],
  [{ SMTP_PASSWORD: 'Mail#Pw/9x+Lq&7' }, 'with Mail%23Pw%2F9x+Lq&7', 'with ***'],
  [
    { ADMIN_PASSWORD: 'password', TOKEN_HEADER: 'Authorization' },
    'Authorization by password',
    'Authorization by password',
  ],
])('with %j, %j becomes %j', (env, text, shown) => expect(secretMask([env])(text)).toBe(shown));
