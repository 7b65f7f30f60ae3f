import { hasCode } from '../../data/errors.js';
import { addressName, withoutCredentials } from '../address.js';
import type { DatabaseAddress } from '../connector.js';
import type { Secret } from '../secret.js';
import { parseRedisUrl, type RedisTarget } from './redis-url.js';

export const VALUE_TYPES = ['hash', 'json'] as const;

interface Options {
  readonly url: string;
  readonly prefix: string;
  readonly valueType: (typeof VALUE_TYPES)[number];
  readonly ttlMs: number | undefined;
  readonly username: string | undefined;
  readonly password: Secret | undefined;
}

/** Its `name` is the prefix. */
export interface RedisAddress extends DatabaseAddress, Pick<Options, 'valueType' | 'ttlMs' | 'password'> {
  readonly kind: 'redis';
  readonly db: number;
  /** A function, so that printing an address cannot show the URL's password. */
  target(): RedisTarget;
}

type Fail = (option: 'url' | 'ttl', message: string) => never;

export function redisAddress({ url, prefix, username, ...rest }: Options, fail: Fail): RedisAddress {
  if (rest.ttlMs === 0) fail('ttl', 'The TTL must be above zero. Leave it out to keep keys for ever.');
  const target = parseUrl(url, fail);
  return {
    kind: 'redis',
    name: prefix,
    server: target.nodes.map(addressName).join(),
    db: target.db,
    target: () => ({ ...target, username: username ?? target.username }),
    ...rest,
  };
}

function parseUrl(url: string, fail: Fail): RedisTarget {
  try {
    return parseRedisUrl(url);
  } catch (error) {
    if (!hasCode(error, 'INVALID_OPTION')) throw error;
    return fail(
      'url',
      `"${withoutCredentials(url)}" is not a Redis address. Write redis[s]://host:port[/db], redis[s]+sentinel://host:port,.../master[/db] or redis[s]+cluster://host:port,...`,
    );
  }
}
