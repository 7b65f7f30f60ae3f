import { postgresAddress } from '../connectors/postgres/address.js';
import { redisAddress, VALUE_TYPES } from '../connectors/redis/table-address.js';
import { Secret } from '../connectors/secret.js';
import { parseDuration, type Duration } from '../data/duration.js';
import { checkOptionNames } from '../data/option-names.js';
import type { RowShape, Type } from '../data/schema.js';
import { Format } from '../formats/format.js';
import { json } from '../formats/json/json.js';
import { Endpoint } from './endpoints.js';
import { invalidJob } from './invalid-job.js';
import type { Location } from './locations.js';
import { rowTypeOf } from './steps/host.js';

interface Login {
  readonly username?: string;
  /** Default: the URL's, or else the command's. */
  readonly password?: string;
}

export interface PostgresOptions extends Login {
  /** `postgres://host:5432/database`, or the same after `jdbc:`. */
  readonly url: string;
  /** As in SQL: `orders`, `shop.orders` or `"Order Lines"`. */
  readonly table: string;
}

export interface RedisOptions extends Login {
  readonly url: string;
  /** A row's key in Redis is this, and then its key's values with colons between them. */
  readonly prefix: string;
  /** Default: `'hash'`. */
  readonly valueType?: (typeof VALUE_TYPES)[number];
  /** How long a key lasts after it was last written. Default: for ever. */
  readonly ttl?: Duration;
}

/** A PostgreSQL table to write to; or with a row type, also to look rows up in with `env.table()` and `enrich()`. */
export function postgres(options: PostgresOptions): Endpoint<undefined>;
export function postgres<S extends RowShape>(options: PostgresOptions, row: Type<S>): Endpoint<S>;
export function postgres(options: PostgresOptions, row?: unknown): Endpoint<RowShape | undefined> {
  checkOptionNames(options, ['url', 'table', 'username', 'password'], 'postgres()');
  const login = loginOf(options, ['url', 'table'], 'postgres()');
  return endpointOf(postgresAddress({ ...options, ...login }, refuse), row, 'postgres()');
}

/** Keys in Redis to write to; or with a row type, also to look rows up in with `env.table()` and `enrich()`. */
export function redis(options: RedisOptions): Endpoint<undefined>;
export function redis<S extends RowShape>(options: RedisOptions, row: Type<S>): Endpoint<S>;
export function redis(options: RedisOptions, row?: unknown): Endpoint<RowShape | undefined> {
  checkOptionNames(options, ['url', 'prefix', 'valueType', 'ttl', 'username', 'password'], 'redis()');
  const login = loginOf(options, ['url', 'prefix'], 'redis()');
  const { url, prefix, valueType = 'hash', ttl } = options;
  if (!VALUE_TYPES.includes(valueType))
    throw invalidJob(`redis()'s valueType is 'hash' or 'json', not ${JSON.stringify(valueType)}.`);
  const ttlMs = ttl === undefined ? undefined : parseDuration(ttl, "redis()'s ttl");
  return endpointOf(redisAddress({ url, prefix, valueType, ttlMs, ...login }, refuse), row, 'redis()');
}

function refuse(_option: string, message: string): never {
  throw invalidJob(message);
}

/** Also checks that the `required` options are strings. */
function loginOf<O extends Login>(
  options: O,
  required: readonly (keyof O & string)[],
  method: string,
): { username: string | undefined; password: Secret | undefined } {
  const given = (['username', 'password'] as const).filter((name) => options[name] !== undefined);
  const wrong = [...required, ...given].find((name) => typeof options[name] !== 'string');
  if (wrong) throw invalidJob(`${method} needs "${wrong}" as a string.`);
  const { username, password } = options;
  return { username, password: password ? Secret.of(`the password of ${method}`, password) : undefined };
}

function endpointOf(location: Location, row: unknown, method: string): Endpoint<RowShape | undefined> {
  const rowType = row === undefined ? undefined : rowTypeOf(row, `${method}'s second argument`);
  return new Endpoint(location, new Format(json().codec, rowType));
}
