import { posix } from 'node:path';
import { tokenRanges } from './tokens.ts';

const SECRET_NAME =
  /^(?:\.env(?:[.-].*)?|.+\.env|\.dev\.vars|id_(?:rsa|dsa|ecdsa|ed25519)|[._]netrc|\.pgpass|\.pypirc|\.htpasswd|\.git-credentials|\.?(?:credentials?|secrets?)(?:\.local)?(?:\.(?:json|ya?ml|toml|ini|txt))?|.+\.(?:key|p12|pfx|jks|keystore|ppk|tfstate|secrets?))$/i;
/** Projects commit these, to show which variables to set. */
const EXAMPLE = /[._-](?:example|sample|template|tpl|dist|defaults|schema)(?:\.|$)|^(?:example|sample)\./i;

export function looksLikeSecret(path: string, text: string): boolean {
  const name = posix.basename(path);
  return (SECRET_NAME.test(name) && !EXAMPLE.test(name)) || tokenRanges(text, path).length > 0;
}

/** A patch in git's format, without the lines of each file that looks like a secret, before or after. */
export function withoutSecretFiles(patch: string): string {
  return patch
    .split(/^(?=diff --git )/m)
    .map((part) => {
      const [header = '', ...hunks] = part.split(/^(?=@@ )/m);
      const path = / "?b\/(.*?)"?$/m.exec(header)?.[1] ?? '';
      const side = (other: string): string => hunks.join('').replace(RegExp(`^(?:[${other}].*\\n|.)`, 'gm'), '');
      const isSecret = ['-', '+'].some((other) => looksLikeSecret(path, side(other)));
      return isSecret ? `${header}Left out, as it looks like a secret.\n` : part;
    })
    .join('');
}
