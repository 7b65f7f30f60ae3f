/**
 * A partitioned folder has Hive's layout: a level of folders `column=value` for each partition column, whose files
 * leave those columns out. The rest of the code has them as a record's key, which is one row of CSV.
 */
import { dirname, sep } from 'node:path';
import { selectRecords } from '../../data/packed-records.js';
import { valueAt } from '../../data/records.js';
import { csvCodec } from '../../formats/csv/csv.js';
import type { CsvSettings } from '../../formats/csv/options.js';
import type { Codec, Encoded } from '../../formats/format.js';
import { unreadable } from './file-error.js';

export interface Partitioning {
  readonly columns: readonly string[];
  /** What stands for null in a folder's name. */
  readonly nullName: string;
  readonly mark?: MarkRule;
}

/** When a partition's folder gets its success file. At the end of the input, every folder that was written gets one. */
export interface MarkRule {
  readonly fileName: string;
  readonly delayMs: number;
  /** With this, the watermark must pass the folder's time by the delay. Otherwise the clock must pass its first row. */
  readonly time?: PartitionTime;
}

/** How a folder's values spell its time. */
export interface PartitionTime {
  readonly pattern: readonly (string | { readonly column: string })[];
  /** A Java pattern, if the text is not in SQL's form. */
  readonly format?: string;
  readonly zone: string;
}

export const DEFAULT_NULL_NAME = '__DEFAULT_PARTITION__';
export const DEFAULT_MARK_NAME = '_SUCCESS';

const MAX_NAME_BYTES = 255;
const NULL_CELL = '\\N';
const CELL = /(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g;
/** Flink's: these marks, and ASCII's control characters. */
const UNSAFE = /["#%'*/:=?\\{}[\]^]|[^ -~\u0080-\uffff]/g;

/** A row whose folder could not be made is a bad record. */
export function partitionKeyCodec(
  partitioning: Partitioning,
  timePrinterOf?: CsvSettings['timePrinterOf'],
): Codec {
  const csv = csvCodec({ nullText: NULL_CELL, decimalMark: '.', timePrinterOf, describeOption: String });
  return {
    ...csv,
    encoder(rowType) {
      const encode = csv.encoder(rowType);
      return (table) => withoutLongNames(partitioning, encode(table), table.rows);
    },
  };
}

function withoutLongNames(partitioning: Partitioning, encoded: Encoded, rows: number): Encoded {
  const { columns } = partitioning;
  const { values } = encoded;
  // Escaping makes three bytes of one at most.
  const safeBytes = (MAX_NAME_BYTES - Math.max(...columns.map((it) => Buffer.byteLength(prefixOf(it))))) / 3;
  if (values.lengths.every((length) => length <= safeBytes)) return encoded;
  const failed = new Set(encoded.failures.map(({ row }) => row));
  const failures = [...encoded.failures];
  const kept: number[] = [];
  for (let row = 0, index = 0; row < rows; row++) {
    if (failed.has(row)) continue;
    const names = foldersOfKey(partitioning, Buffer.from(valueAt(values, index) as Uint8Array).toString());
    const long = names.findIndex((name) => Buffer.byteLength(name) > MAX_NAME_BYTES);
    if (long < 0) kept.push(index);
    else failures.push({ row, reason: `"${columns[long]}" is too long for a folder's name` });
    index++;
  }
  return { values: selectRecords(values, kept), failures: failures.sort((a, b) => a.row - b.row) };
}

function escapeAll(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}

function escape(text: string): string {
  return text.replace(UNSAFE, escapeAll);
}

function unescape(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

/** What the names of a column's folders begin with. Readers would pass over a "." or a "_" there. */
export function prefixOf(column: string): string {
  return `${escape(column).replace(/^[._]/, escapeAll)}=`;
}

export function valueOfFolder(name: string): string {
  return unescape(name.slice(name.indexOf('=') + 1));
}

/** The folders of a key's rows, outermost first. No name holds a separator, or is `..`. */
export function foldersOfKey({ columns, nullName }: Partitioning, key: string): string[] {
  return [...key.matchAll(CELL)].map(([, quoted, plain], at) => {
    if (plain === NULL_CELL) return prefixOf(columns[at]) + escape(nullName);
    const text = (quoted as string | undefined)?.replaceAll('""', '"') ?? plain;
    // A text that spells null's name must not be read back as null.
    return prefixOf(columns[at]) + (text === nullName ? escapeAll(text) : escape(text));
  });
}

/** The key of a file's rows. */
export function keyOfPath({ columns, nullName }: Partitioning, path: string): Buffer {
  const folders = dirname(path)
    .split(sep)
    .flatMap((name) => {
      const at = name.indexOf('=');
      return at < 0 ? [] : [[unescape(name.slice(0, at)), name.slice(at + 1)] as const];
    });
  const values = new Map(folders);
  const cells = columns.map((column) => {
    const value = values.get(column);
    if (value === undefined) {
      throw unreadable(
        path,
        `it is in no folder named "${column}=…", and the table is partitioned by that column. Move the file, or correct the column's name.`,
      );
    }
    return value === escape(nullName) ? NULL_CELL : `"${unescape(value).replaceAll('"', '""')}"`;
  });
  return Buffer.from(cells.join(','));
}
