import { GStreamError, messageOf } from '../../data/errors.js';
import type { DatabaseAccess } from '../connector.js';
import { tlsOptions, tlsProblem } from '../tls.js';
import { RedisConnection } from './redis-connection.js';
import { storeError } from './redis-errors.js';
import { targetName, type RedisTarget } from './redis-url.js';
import type { RedisAddress } from './table-address.js';

/** How many rows one script writes, or one round of commands reads. Redis serves nobody else during a script. */
export const ROWS_PER_CALL = 1000;

export async function connectToTable(
  address: RedisAddress,
  access: DatabaseAccess,
): Promise<RedisConnection> {
  const own = address.target();
  const target: RedisTarget = {
    ...own,
    password: address.password?.reveal() ?? own.password ?? access.password?.reveal(),
    certificates: access.tls && tlsOptions(access.tls),
  };
  const connection = new RedisConnection(target, (cause) => explain(target, cause));
  try {
    await connection.connect();
    await connection.run((client) => client.ping());
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** The checkpoint store's errors tell which faults are transient, but their advice names the store's flags. */
function explain(target: RedisTarget, error: unknown): GStreamError {
  const { code, cause } = storeError(target, error);
  const [name, reason] = [targetName(target), messageOf(cause)];
  if (code === 'STORE_UNAVAILABLE')
    return new GStreamError('DATABASE_UNAVAILABLE', `${name} is not available (${reason}).`);
  const problem =
    tlsProblem(error, 'redis-table') ??
    `refuses the job (${reason}). Check the table's url and username, and its password or --redis-table-password-file.`;
  return new GStreamError('DATABASE_REFUSED', `${name} ${problem}`);
}
