import { addressName, parseAddress, withoutCredentials, type Address } from '../address.js';
import type { DatabaseAddress } from '../connector.js';
import { Secret } from '../secret.js';

const DEFAULT_PORT = 5432;
const URL_PATTERN =
  /^(?:jdbc:)?postgres(?:ql)?:\/\/(?:(?<user>[^:/?]*)(?::(?<password>[^/?]*))?@)?(?<host>[^/@?]+)\/(?<database>[^/?]+)(?:\?(?<query>.*))?$/;
const SSL_MODES = ['disable', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
const PARAMETERS = ['user', 'password', 'ssl', 'sslmode', 'sslrootcert', 'currentSchema'];
/** Parameters that only tune Java's driver, and so are ignored. */
const HARMLESS_PARAMETER =
  /^(stringtype|reWriteBatchedInserts|prepareThreshold|binaryTransfer|tcpKeepAlive|\w+Timeout|ApplicationName|application_name|useUnicode|characterEncoding)$/;
const NAME = String.raw`("(?:[^"]|"")+"|[^".\s]+)`;
const TABLE_PATTERN = new RegExp(String.raw`^(?:${NAME}\.)?${NAME}$`);

export interface PostgresAddress extends DatabaseAddress, Address {
  readonly kind: 'postgres';
  readonly database: string;
  /** Without one, the user's `search_path` decides. */
  readonly schema: string | undefined;
  readonly username: string | undefined;
  readonly password: Secret | undefined;
  readonly sslMode: (typeof SSL_MODES)[number] | undefined;
  readonly ca: Secret | undefined;
}

interface Options {
  readonly url: string;
  readonly table: string;
  readonly username: string | undefined;
  readonly password: Secret | undefined;
}

type Fail = (option: 'url' | 'table', message: string) => never;

/** The options come before what the URL says. */
export function postgresAddress(options: Options, fail: Fail): PostgresAddress {
  const { address, database, parameters } = parseUrl(options.url.trim(), fail);
  const table =
    TABLE_PATTERN.exec(options.table.trim()) ??
    fail('table', 'Name a table as in SQL: orders, shop.orders, or in double quotes, "Order Lines".');
  const schema = table.at(1) ?? parameters.get('currentSchema');
  if (schema?.includes(',') && !schema.startsWith('"'))
    fail('url', "currentSchema lists several schemas. Put the table's schema before its name.");
  const [password, caPath] = [parameters.get('password'), parameters.get('sslrootcert')];
  const sslMode = parameters.get('sslmode') ?? (wantsSsl(parameters) ? 'verify-full' : undefined);
  const knownMode = SSL_MODES.find((mode) => mode === sslMode);
  if (sslMode !== knownMode) fail('url', `sslmode must be one of: ${SSL_MODES.join(', ')}.`);
  return {
    kind: 'postgres',
    ...address,
    server: addressName(address),
    database,
    schema: schema ? identifierOf(schema) : undefined,
    name: identifierOf(table[2]),
    username: options.username ?? parameters.get('user'),
    password: options.password ?? (password ? Secret.of("the URL's password", password) : undefined),
    sslMode: knownMode,
    ca: caPath ? Secret.inFile('sslrootcert', caPath) : undefined,
  };
}

function wantsSsl(parameters: ReadonlyMap<string, string>): boolean {
  return parameters.has('ssl') && parameters.get('ssl') !== 'false';
}

function parseUrl(
  url: string,
  fail: Fail,
): { address: Address; database: string; parameters: Map<string, string> } {
  if (/^jdbc:(?!postgres)/.test(url))
    fail('url', 'Of the JDBC databases, only PostgreSQL is supported: jdbc:postgresql://host:5432/database.');
  const refuse = (): never =>
    fail(
      'url',
      `"${withoutCredentials(url.replace(/^jdbc:/, ''))}" is not the URL of a PostgreSQL database. Write jdbc:postgresql://host:5432/database or postgres://host:5432/database, with one host.`,
    );
  const decode = (text: string): string => {
    try {
      return decodeURIComponent(text);
    } catch {
      return refuse();
    }
  };
  const parts: Partial<Record<string, string>> = URL_PATTERN.exec(url)?.groups ?? refuse();
  const parameters = new Map(new URLSearchParams(parts.query));
  // The message does not quote the name: after an unescaped "&", it would be the rest of a password.
  if ([...parameters.keys()].some((name) => !PARAMETERS.includes(name) && !HARMLESS_PARAMETER.test(name)))
    fail('url', `The URL has a parameter that is not supported. It may have: ${PARAMETERS.join(', ')}.`);
  if (parts.user) parameters.set('user', decode(parts.user));
  if (parts.password) parameters.set('password', decode(parts.password));
  const address = parseAddress(parts.host as string, DEFAULT_PORT) ?? refuse();
  return { address, database: decode(parts.database as string), parameters };
}

/** As PostgreSQL reads a name. */
function identifierOf(written: string): string {
  return written.startsWith('"') ? written.slice(1, -1).replaceAll('""', '"') : folded(written);
}

/** What a name without quotes stands for. */
export function folded(name: string): string {
  return name.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase());
}
