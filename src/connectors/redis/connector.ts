/**
 * Redis as a sink and for lookups, apart from its use for checkpoints. A *table* is all the keys that begin with one
 * prefix. Each holds a row, as a hash or as JSON, and the rest of its name is that row's primary key.
 */
import type { Connector } from '../connector.js';
import { VALUE_TYPES, redisAddress, type RedisAddress } from './table-address.js';

export const redisConnector: Connector<RedisAddress> = {
  holds: 'rows',
  can: () => ({ write: true, upsert: true, lookUp: true }),
  describe: ({ name, db }) => `Redis keys ${name}*${db === 0 ? '' : ` of database ${db}`}`,
  sql: {
    name: 'redis',
    declare(table) {
      if (!table.primaryKey)
        table.fail('connector', 'A redis table needs a PRIMARY KEY, which names its keys.');
      const options = {
        url: table.required('url'),
        prefix: table.required('key-prefix'),
        valueType: table.choice('value-type', VALUE_TYPES) ?? 'hash',
        ttlMs: table.durationMs('ttl'),
        username: table.text('username'),
        password: table.secret('password'),
      };
      return { address: redisAddress(options, (option, message) => table.fail(option, message)) };
    },
  },
  database: {
    flagPrefix: 'redis-table',
    title: 'Redis tables',
    needsKey: true,
    openWriter: async (...args) => (await import('./table-writer.js')).openWriter(...args),
    openReader: async (...args) => (await import('./table-reader.js')).openReader(...args),
  },
};
