import pg from 'pg';
import { GStreamError } from '../../data/errors.js';
import { describeType, type Field } from '../../data/types.js';
import type { TableShape } from '../../ports/database.js';
import { folded, type PostgresAddress } from './address.js';
import { columnTypeFor, type ColumnType } from './column-types.js';
import type { Connection } from './connection.js';

/**
 * A statement cannot take a name as a parameter. So names go to the catalog as parameters, and statements are made of
 * its answers, which the server has quoted.
 */
export interface CatalogTable {
  readonly quotedName: string;
  readonly quotedSchema: string;
  /** One for each field, in their order. */
  readonly columns: readonly Column[];
  /** In the key's order. */
  readonly keyColumns: readonly Column[];
}

export interface Column extends ColumnType {
  readonly field: Field;
  readonly quotedField: string;
  readonly quotedName: string;
}

const FIND_TABLE = `
  SELECT c.oid, format('%I.%I', n.nspname, c.relname) AS "quotedName", quote_ident(n.nspname) AS "quotedSchema"
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.oid = to_regclass(concat_ws('.', quote_ident($1), quote_ident($2)))`;

/** A domain counts as the type that it is based on. */
const FIND_COLUMNS = `
  SELECT a.attname::text AS name, quote_ident(a.attname) AS "quotedName", t.typcategory::text AS category,
    format_type(coalesce(nullif(t.typbasetype, 0), t.oid), -1) AS type,
    format_type(a.atttypid, a.atttypmod) AS "fullType"
  FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
  WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped
  ORDER BY a.attnum`;

const QUOTE_NAMES =
  'SELECT quote_ident(name) AS quoted FROM unnest($1::text[]) WITH ORDINALITY AS names(name, place) ORDER BY place';

export async function findTable(connection: Connection, shape: TableShape): Promise<CatalogTable> {
  const { address } = connection;
  const { fields } = shape.rowType;
  const [table] = await connection.query<{ oid: number; quotedName: string; quotedSchema: string }>(
    FIND_TABLE,
    [address.schema, address.name],
  );
  if (!(table as typeof table | undefined))
    throw tableError(address, `does not exist. Create it with: ${createTable(address, shape)}`);
  const known = await connection.query<ColumnType & { name: string; quotedName: string }>(FIND_COLUMNS, [
    table.oid,
  ]);
  const names = await connection.query<{ quoted: string }>(QUOTE_NAMES, [fields.map(({ name }) => name)]);
  const columns = fields.map((field, index): Column => {
    // Flink quotes no names, so its "userId" is the column userid.
    const column =
      known.find(({ name }) => name === field.name) ?? known.find(({ name }) => name === folded(field.name));
    if (column) return { ...column, field, quotedField: names[index].quoted };
    throw tableError(
      address,
      `has no column "${field.name}", only ${known.map(({ name }) => name).join(', ')}. Rename the job's, or add it with: ALTER TABLE ${table.quotedName} ADD COLUMN ${names[index].quoted} ${columnTypeFor(field.type)};`,
    );
  });
  const keyColumns = shape.key.map((name) => columns.find(({ field }) => field.name === name) as Column);
  return { ...table, columns, keyColumns };
}

export function tableError({ name, database, server }: PostgresAddress, problem: string): GStreamError {
  return new GStreamError(
    'DATABASE_REFUSED',
    `The table "${name}" of the database "${database}" at ${server} ${problem}`,
  );
}

export function mismatch(address: PostgresAddress, { field, quotedName, fullType }: Column): GStreamError {
  return tableError(
    address,
    `has the column ${quotedName} as ${fullType}, which does not suit the job's ${describeType(field.type)}. Change the job's type, or make the column ${columnTypeFor(field.type)}.`,
  );
}

/** The statement that an error suggests to the user. */
function createTable({ schema, name }: PostgresAddress, { rowType, key }: TableShape): string {
  const quote = (identifier: string): string => pg.escapeIdentifier(identifier);
  const parts = [
    ...rowType.fields.map(
      (field) => `${quote(field.name)} ${columnTypeFor(field.type)}${field.type.nullable ? '' : ' NOT NULL'}`,
    ),
    ...(key.length > 0 ? [`PRIMARY KEY (${key.map(quote).join(', ')})`] : []),
  ];
  return `CREATE TABLE ${[schema ?? [], name].flat().map(quote).join('.')} (${parts.join(', ')});`;
}
