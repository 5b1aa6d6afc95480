import { expect, test } from 'vitest';
import { secretMask } from '../../../src/support/secrets.ts';

const mask = secretMask(
  {
    NPM_TOKEN: 'npm_abcdef',
    DEPLOY_KEY: 'first-line\nsecond-line',
    DATABASE_URL: 'postgres://app:s3cretpw@db/app',
    USE_AUTH: 'true',
    MAX_TOKENS: '100000',
    SSH_AUTH_SOCK: '/tmp/agent',
    PWD: '/some/folder',
  },
  ['PGPASSWORD=opensesame psql'],
);

test.each([
  ['got npm_abcdef, then second-line', 'got ***, then ***'],
  ['wrong password opensesame or s3cretpw', 'wrong password *** or ***'],
  ['GH_TOKEN=x npm test', 'GH_TOKEN=*** npm test'],
  ['sh -c "A=1 STRIPE_SECRET_KEY=\'a b\' make"', 'sh -c "A=1 STRIPE_SECRET_KEY=*** make"'],
  ['deploy --api-key abc --password=def', 'deploy --api-key *** --password=***'],
  ['+ const apiKey = "abc";', '+ const apiKey = ***;'],
  ['{"client_secret": "abc"}', '{"client_secret": ***}'],
  ['https://me:abc@example.com', 'https://me:***@example.com'],
  ['Authorization: Bearer abcdefghijklmnop', 'Authorization: Bearer ***'],
])('%s is masked', (text, expected) => expect(mask(text)).toBe(expected));

test.each([
  'true, 100000, /tmp/agent and /some/folder',
  'TOKEN="$TOKEN" KEY_FILE=a TOKEN_FILE=b make',
  'const token = next(); if (token===1) key = "name"',
  'the token has expired',
])('%s stays', (text) => expect(mask(text)).toBe(text));
