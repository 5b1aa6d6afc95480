import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { looksLikeSecret } from '../../../src/support/secret-files.ts';

const KEY = `-----BEGIN RSA PRIVATE KEY-----\n${`${'MIIE'.repeat(16)}\n`.repeat(3)}-----END RSA PRIVATE KEY-----\n`;

test.each([
  ['.env', '', true],
  ['api/.ENV.production', '', true],
  ['prod.env', '', true],
  ['config/master.key', '', true],
  ['secrets.yaml', '', true],
  ['dev.pem', KEY, true],
  ['ed.pem', generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }), true],
  ['cut.txt', KEY.slice(0, 120), true],
  ['backup.asc', KEY.replaceAll('RSA PRIVATE KEY', 'PGP PRIVATE KEY BLOCK'), true],
  ['maps.js', `const key = 'AIza${'Sy0aB'.repeat(7)}';`, true],
  ['account.json', JSON.stringify({ private_key: KEY }), true],
  ['.npmrc', '//example.com/:_authToken=abc', true],
  ['.npmrc', '//example.com/:_authToken=$TOKEN', false],
  ['.env.example', 'KEY=', false],
  ['src/secrets.ts', "process.env.npm_config_user_agent_and_more_words; '-----BEGIN PRIVATE KEY-----'", false],
  ['src/env.d.ts', '', false],
  ['ca.pem', KEY.replaceAll('RSA PRIVATE KEY', 'CERTIFICATE'), false],
])('%s is judged by its name and content', (path, text, expected) => {
  expect(looksLikeSecret(path, text)).toBe(expected);
});
