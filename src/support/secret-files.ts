import { posix } from 'node:path';

const SECRET_NAME =
  /^(?:\.env(?:[.-].*)?|.+\.env|\.dev\.vars|id_(?:rsa|dsa|ecdsa|ed25519)|[._]netrc|\.pgpass|\.pypirc|\.htpasswd|\.git-credentials|\.?(?:credentials?|secrets?)(?:\.local)?(?:\.(?:json|ya?ml|toml|ini|txt))?|.+\.(?:key|p12|pfx|jks|keystore|ppk|tfstate|secrets?))$/i;
/** Projects commit these, to show which variables to set. */
const EXAMPLE = /[._-](?:example|sample|template|tpl|dist|defaults|schema)(?:\.|$)|^(?:example|sample)\./i;
const SECRET_CONTENT = [
  /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^-]{40}/,
  /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|xox[abp]-|[rs]k_live_|sk-ant-|sk-proj-|AIza)(?=[\w-]*\d)[\w-]{24,}/,
  /\bAKIA(?!\w*EXAMPLE)[A-Z\d]{16}\b/,
  /:_(?:authToken|password|auth) *= *[^\s$]/,
];

export function looksLikeSecret(path: string, text: string): boolean {
  const name = posix.basename(path);
  return (SECRET_NAME.test(name) && !EXAMPLE.test(name)) || SECRET_CONTENT.some((shape) => shape.test(text));
}
