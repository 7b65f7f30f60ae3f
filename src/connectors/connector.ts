/**
 * A *connector* is a kind of system that jobs read or write, such as Kafka or files. An *address* is one topic, path or
 * table in it. The rest of the code asks what an address can do, and not what kind it is.
 */
import type { RowType } from '../data/types.js';
import type { Codec } from '../formats/format.js';
import type { DatabaseReader, DatabaseWriter, TableShape } from '../ports/database.js';
import type { Secret } from './secret.js';
import type { TlsSettings } from './tls.js';

export interface Capabilities {
  readonly read?: boolean;
  readonly write?: boolean;
  /** A written row replaces the one with its key, and a deleted row is removed. */
  readonly upsert?: boolean;
  /** A join can fetch its rows by key. */
  readonly lookUp?: boolean;
  /** Reading it comes to an end. */
  readonly end?: boolean;
}

export interface Connector<Address> {
  /**
   * `records` have a key, a value, headers and a timestamp. `lines` are values alone, one after another in a file.
   * `rows` have no format: the connector takes their columns. With `nothing`, written rows are only counted.
   */
  readonly holds: 'records' | 'lines' | 'rows' | 'nothing';
  can(address: Address): Capabilities;
  /** Unique among addresses, and free of secrets: it is shown in logs, in `explain` and on the dashboard. */
  describe(address: Address): string;
  /** Left out by Kafka and files, whose options name formats, and so are read in `sql/tables`. */
  readonly sql?: SqlConnector<Address>;
  /** For a store that takes no part in Kafka's transactions, and that rows are written to or looked up in. */
  readonly database?: DatabaseConnector<Address>;
}

export interface DatabaseConnector<Address> {
  /** Its secrets have the flags `--PREFIX-password-file`, `--PREFIX-ca-file` and so on, whose help names `title`. */
  readonly flagPrefix: string;
  readonly title: string;
  /** Whether rows are written and found only by their whole primary key. */
  readonly needsKey: boolean;
  /** Both of these check that the database's table fits `shape`. */
  openWriter(address: Address, shape: TableShape, access: DatabaseAccess): Promise<DatabaseWriter>;
  openReader(address: Address, shape: TableShape, access: DatabaseAccess): Promise<DatabaseReader>;
}

export interface DatabaseAddress {
  /** What the job calls the table. */
  readonly name: string;
  /** `describe` leaves it out, so that a table stays the same when its database moves. */
  readonly server: string;
}

/** What the command's flags give. A table's own options come first. */
export interface DatabaseAccess {
  readonly password?: Secret;
  readonly tls?: TlsSettings;
}

export type DatabaseAccessOf = (flagPrefix: string) => DatabaseAccess;

/** What a CREATE TABLE with `'connector' = name` means. */
export interface SqlConnector<Address> {
  readonly name: string;
  /** Flink's options that change no result, and are ignored. Any other that `declare` does not ask for is refused. */
  readonly harmless?: readonly RegExp[];
  /** The codec is JSON unless given. */
  declare(table: DeclaredTable): { readonly address: Address; readonly codec?: Codec };
}

/** A CREATE TABLE. A mistake in an option is shown at its place in the script. */
export interface DeclaredTable {
  readonly name: string;
  /** The physical columns. */
  readonly rowType: RowType;
  readonly primaryKey: readonly string[] | undefined;
  /** The `n` of a column that is declared as VARCHAR(n), BINARY(n) or the like. */
  lengthOf(column: string): number | undefined;
  text(option: string): string | undefined;
  required(option: string): string;
  choice<T extends string>(option: string, allowed: readonly T[], remedy?: string): T | undefined;
  durationMs(option: string): number | undefined;
  /** A whole number, from 0. */
  count(option: string): number | undefined;
  /** Its value may hold `${env:NAME}`, which is read only once the secret is used. */
  secret(option: string): Secret | undefined;
  /** Points the error at the option's value or, if the option is not given, at the table's name. */
  fail(option: string, message: string): never;
}
