import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { GStreamError, messageOf } from '../../data/errors.js';
import type { DatabaseAccess } from '../connector.js';
import { tlsOptions, tlsProblem } from '../tls.js';
import type { PostgresAddress } from './address.js';

const CONNECT_TIMEOUT_MS = 5000;
/** A server that has vanished closes nothing, so a silent one has to be given up. */
const QUERY_TIMEOUT_MS = 70_000;
const NO_TLS = 'The server does not support SSL connections';
/** SQLSTATEs of a lost connection, a deadlock, a full disk, a held lock, a shutdown, a timeout and a standby. */
const TRANSIENT = /^(08|40|53|55P03|57|58|25006|25P03)/;
/** SQLSTATEs that blame a row: its values, its size, a constraint, or an exception raised by a trigger. */
const OF_A_ROW = /^(21|22|23|44|54000|P0001)/;

/** The server answered a statement with an error that trying again will not mend. */
export class StatementError extends GStreamError {
  constructor(
    server: string,
    readonly sqlState: string,
    readonly reason: string,
  ) {
    super('DATABASE_REFUSED', `PostgreSQL at ${server} says: ${reason}.`);
  }
}

export function blamesRow(error: unknown): error is StatementError {
  return error instanceof StatementError && OF_A_ROW.test(error.sqlState);
}

export class Connection {
  private constructor(
    private readonly client: pg.Client,
    readonly address: PostgresAddress,
  ) {}

  /** Runs `begin` on a new connection, which is closed if that fails. */
  static async open<T>(
    address: PostgresAddress,
    access: DatabaseAccess,
    begin: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    const connection = new Connection(await logIn(address, access), address);
    try {
      return await begin(connection);
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async query<Row extends object>(text: string, values: readonly unknown[] = []): Promise<Row[]> {
    try {
      return (await this.client.query<Row>(text, [...values])).rows;
    } catch (error) {
      throw explain(this.address, error);
    }
  }

  close(): Promise<void> {
    // Not awaited: a server that has vanished would never answer the goodbye.
    void this.client.end();
    this.client.connection.stream.destroy();
    return Promise.resolve();
  }
}

async function logIn(address: PostgresAddress, access: DatabaseAccess): Promise<pg.Client> {
  const { host, port, database, username } = address;
  const password = (address.password ?? access.password)?.reveal();
  const certificates = tlsOptions({ ...access.tls, ca: address.ca ?? access.tls?.ca });
  const mode = address.sslMode ?? (certificates.ca ? 'verify-full' : 'prefer');
  const connect = async (ssl: ConnectionOptions | false): Promise<pg.Client> => {
    const client = new pg.Client({
      ...{ host, port, database, user: username, password, ssl },
      application_name: 'gstream',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      query_timeout: QUERY_TIMEOUT_MS,
      keepAlive: true,
    });
    // The next query reports a connection that broke while it was idle.
    client.on('error', () => undefined);
    try {
      await client.connect();
      return client;
    } catch (error) {
      client.connection.stream.destroy();
      if (mode === 'prefer' && messageOf(error) === NO_TLS) return connect(false);
      throw explainLogin(address, error);
    }
  };
  return connect(
    mode !== 'disable' && {
      ...certificates,
      // As in libpq, 'require' checks the certificate only if it is told whom to trust.
      rejectUnauthorized: mode.startsWith('verify') || (mode === 'require' && certificates.ca !== undefined),
      ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
    },
  );
}

function explainLogin(address: PostgresAddress, error: unknown): GStreamError {
  const refuse = (problem: string): GStreamError =>
    new GStreamError('DATABASE_REFUSED', `PostgreSQL at ${address.server} ${problem}`);
  const message = messageOf(error);
  const problem = tlsProblem(error, 'postgres');
  if (problem) return refuse(problem);
  if (message === NO_TLS) return refuse("does not offer TLS. Turn it on there, or change the URL's sslmode.");
  const isOfLogin = error instanceof pg.DatabaseError ? error.code?.startsWith('28') : /^SASL/.test(message);
  if (!isOfLogin) return explain(address, error);
  return refuse(
    `refused the login (${message}). Check the table's username, and its password or --postgres-password-file.`,
  );
}

function explain({ server }: PostgresAddress, error: unknown): GStreamError {
  if (error instanceof pg.DatabaseError && !TRANSIENT.test(error.code ?? ''))
    return new StatementError(server, error.code ?? '', error.message);
  const reason = messageOf(error) || (error as NodeJS.ErrnoException).code;
  return new GStreamError('DATABASE_UNAVAILABLE', `PostgreSQL at ${server} is not available (${reason}).`);
}
