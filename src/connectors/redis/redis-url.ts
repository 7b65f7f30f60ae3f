import type { ConnectionOptions } from 'node:tls';
import { GStreamError } from '../../data/errors.js';
import { addressName, parseAddress, withoutCredentials, type Address } from '../address.js';
import type { Secret } from '../secret.js';
import { tlsOptions, type TlsSettings } from '../tls.js';

const REDIS_PORT = 6379;
const SENTINEL_PORT = 26_379;
const URL_PATTERN =
  /^(?:redis(?<tls>s)?(?:\+(?<kind>sentinel|cluster))?:\/\/)?(?:(?<login>.*)@)?(?<hosts>[^/@]+)(?<path>\/[^@?]*)?$/;

export interface RedisTarget {
  readonly kind: 'standalone' | 'sentinel' | 'cluster';
  readonly nodes: readonly Address[];
  readonly tls: boolean;
  readonly certificates?: Pick<ConnectionOptions, 'ca' | 'cert' | 'key'>;
  readonly username?: string;
  readonly password?: string;
  readonly sentinelUsername?: string;
  readonly sentinelPassword?: string;
  /** The name under which the sentinels know the master. */
  readonly master?: string;
  readonly db: number;
}

/** Settings from flags and variables. They take precedence over the URL's. */
export interface RedisAccess {
  readonly tls?: TlsSettings;
  readonly username?: string;
  readonly password?: Secret;
  readonly sentinelUsername?: string;
  readonly sentinelPassword?: Secret;
}

export function targetOf(url: string, access: RedisAccess): RedisTarget {
  const parsed = parseRedisUrl(url);
  const target = {
    ...parsed,
    certificates: access.tls && tlsOptions(access.tls),
    username: access.username ?? parsed.username,
    password: access.password?.reveal() ?? parsed.password,
    sentinelUsername: access.sentinelUsername,
    sentinelPassword: access.sentinelPassword?.reveal(),
  };
  const refuse = (message: string): never => {
    throw new GStreamError('INVALID_OPTION', message);
  };
  if (access.tls && !target.tls)
    refuse('Certificates are given for Redis, but no TLS. Begin --redis with rediss rather than redis.');
  if (access.username && !target.password)
    refuse('--redis-username needs a password, in --redis-password-file or GSTREAM_REDIS_PASSWORD.');
  if (target.sentinelUsername && !target.sentinelPassword)
    refuse(
      '--redis-sentinel-username needs a password, in --redis-sentinel-password-file or GSTREAM_REDIS_SENTINEL_PASSWORD.',
    );
  return target;
}

/** For messages: it holds no password. */
export function targetName({ nodes, master }: RedisTarget): string {
  const addresses = nodes.map(addressName).join(',');
  return master === undefined
    ? `Redis at ${addresses}`
    : `Redis master "${master}" of the sentinels at ${addresses}`;
}

export function parseRedisUrl(url: string): RedisTarget {
  const target = tryParse(url.trim());
  if (target) return target;
  throw new GStreamError(
    'INVALID_OPTION',
    `"${withoutCredentials(url)}" is not a Redis address. Set --redis to host:port, ` +
      'redis[s]://host[:port][/db], redis[s]+sentinel://host:port,.../master[/db] or redis[s]+cluster://host:port,...',
  );
}

function tryParse(url: string): RedisTarget | undefined {
  const parts: Partial<Record<string, string>> | undefined = URL_PATTERN.exec(url)?.groups;
  if (!parts?.hosts) return undefined;
  const kind = (parts.kind ?? 'standalone') as RedisTarget['kind'];
  const hosts = parts.hosts.split(',');
  const nodes = hosts.flatMap(
    (host) => parseAddress(host, kind === 'sentinel' ? SENTINEL_PORT : REDIS_PORT) ?? [],
  );
  if (nodes.length < hosts.length || (kind === 'standalone' && nodes.length > 1)) return undefined;

  const path = parts.path?.split('/').filter((segment) => segment !== '') ?? [];
  const master = kind === 'sentinel' ? path.shift() : undefined;
  const db = path.shift() ?? '0';
  if (kind === 'sentinel' && master === undefined) return undefined;
  if (path.length > 0 || !/^\d{1,9}$/.test(db) || (kind === 'cluster' && db !== '0')) return undefined;

  const login = parseLogin(parts.login ?? '');
  return login && { kind, nodes, tls: parts.tls !== undefined, master, db: Number(db), ...login };
}

/** `user:password`, `:password` or, as redis-cli reads it, `password` alone. */
function parseLogin(login: string): Pick<RedisTarget, 'username' | 'password'> | undefined {
  const colon = login.indexOf(':');
  try {
    return {
      username: decodeURIComponent(login.slice(0, Math.max(colon, 0))) || undefined,
      password: decodeURIComponent(login.slice(colon + 1)) || undefined,
    };
  } catch {
    return undefined;
  }
}
