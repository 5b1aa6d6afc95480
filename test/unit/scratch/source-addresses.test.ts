import { expect, test } from 'vitest';
import { namesDatabasePort, withoutLiteralServers } from '../../../src/scratch/source-addresses.ts';
import { NO_HOST } from '../../../src/support/confinement/no-host.ts';

/** A host between « and » is to be withheld, and nothing else may change. */
function expectMarkedWithheld(marked, isSource) {
  for (const text of [marked, marked.replaceAll('\n', '\r\n')])
    expect(withoutLiteralServers(text.replace(/[«»]/g, ''), isSource)).toBe(text.replace(/«.*?»/g, NO_HOST));
}

test.each([
  "const url = process.env.DATABASE_URL ?? 'postgres://app:secret@«localhost»:5432/shop';",
  "mongoose.connect('mongodb+srv://«cluster0.acme.net»/shop')",
  'url = "jdbc:mysql://«[::1]»/shop"',
  "new Pool({ host: '«127.0.0.1»', database: 'shop' })",
  "DATABASES = {\n  'default': {\n    'ENGINE': 'postgresql',\n    'HOST': env('DB_HOST', '«localhost»'),\n  }\n}",
  "const redis = new Redis({\n  host: '«cache.acme.net»',\n});",
  "$config = ['driver' => 'mysql', 'host' => '«localhost»'];",
  "DB_HOST = '«localhost»'",
  "export default {\n  server: {\n    host: 'localhost',\n  },\n  db: {\n    dialect: 'mysql',\n    host: '«localhost»',\n  },\n};",
  "url.replace('postgres://', 'postgresql://')",
  'f"postgres://app:{secret}@{container.host}/shop"',
  "parse('postgres://db.example.com/shop')",
  'new Pool({ host: config.db.host, database })',
])('in source code: %s', (text) => expectMarkedWithheld(text, true));

test.each([
  'test:\n  adapter: postgresql\n  host: «db»\n  port: 5432\nweb:\n  host: localhost\n',
  'test:\n  adapter: mysql2\n  host: <%= ENV.fetch("DB_HOST") { "«localhost»" } %>\n',
  '{\n  "test": {\n    "dialect": "postgres",\n    "host": "«127.0.0.1»"\n  }\n}',
  '[database]\nhost = «localhost» # mine\n\n[web]\nhost = localhost\n',
  'DATABASE_NAME=shop\nROOT_URL=http://localhost:5678\nAPI=http://myhost:80\n',
  'spring.redis.host=«localhost»\n',
  'host: 0.0.0.0\ndatabase: shop.sqlite\n',
])('in a config: %s', (text) => expectMarkedWithheld(text, false));

test.each([
  ['REDIS_PORT=5000', true],
  ['new Redis(5000)', true],
  ['redis:\n  port: 5000\n', true],
  ['redis.Options{Addr: "localhost:5000"}', true],
  ['DATABASE_URL=file:dev.db\nPORT=5000\n', false],
  ['  await db.open();\n  await sleep(5000);', false],
  ['  "pg": "8.5000.1",', false],
  ['export const DB_TIMEOUT = 5000;', false],
])("%j names a database's port: %s", (text, isNamed) => expect(namesDatabasePort(text, 5000)).toBe(isNamed));
