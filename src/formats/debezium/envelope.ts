import { flatten, type Leaf } from '../../data/flatten.js';
import {
  collection,
  plain,
  withNullable,
  type Field,
  type LeafType,
  type RowType,
} from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { blankOf } from '../../expressions/literals.js';
import type { Program } from '../../expressions/program.js';
import { column, literal, type Expr } from '../../expressions/tree.js';
import { CHANGE_METADATA_TYPES, TRUNCATION_TYPES, type ChangeFact, type ChangeRequest } from '../changes.js';
import type { Encoding } from './encodings.js';
import { Finishing, isThere, rowOf, text, wireField } from './finishing.js';
import { placeholdersOf } from './placeholders.js';

const FALSE = literal(false, plain('boolean'));
const SKIPPING = "To pass over these, name them in the format's option skip";

/** Operations that change no one row: their `op`, and why they are bad records. */
export const OTHER_OPERATIONS = {
  truncate: {
    op: 't',
    reason: `a truncate cannot be applied to a table that enriches a stream, has no key or has several topics. ${SKIPPING}`,
  },
  message: { op: 'm', reason: `a message is no change to a table. ${SKIPPING}` },
} as const;

/** Such a delete is applied to its record's key. */
export const NO_BEFORE = 'a delete has no "before"';

const FACT_TYPES = { ...CHANGE_METADATA_TYPES, ...TRUNCATION_TYPES };

const PATHS: Readonly<Record<ChangeFact, readonly string[]>> = {
  isTruncate: [],
  logPosition: ['source', 'lsn'],
  changeTime: ['source', 'ts_ms'],
  captureTime: ['ts_ms'],
  sourceDatabase: ['source', 'db'],
  sourceSchema: ['source', 'schema'],
  sourceTable: ['source', 'table'],
};

/** How to read records whose columns have one set of encodings. */
export interface Reading {
  /** All of it is decoded. */
  readonly wireRow: RowType;
  readonly program: Program;
}

/** The top-level fields that have a wanted column. */
export function wantedFields(rowType: RowType, wanted: readonly number[]): Field[] {
  const leaves = flatten(rowType);
  return rowType.fields.filter(({ name }) => wanted.some((index) => leaves[index].path[0] === name));
}

/** Of a record's key. Gives the wanted columns and the record's number. `encodings` go with `wantedFields`. */
export function keyReading(
  rowType: RowType,
  wanted: readonly number[],
  encodings: readonly Encoding[],
): Reading {
  const fields = wantedFields(rowType, wanted);
  const finishing = new Finishing(rowOf(wireFields(fields, encodings), false));
  const values = valuesOf(finishing, [], fields, encodings, FALSE);
  const leaves = flatten(rowType);
  const columns = wanted.map((index) => asColumn(values(leaves[index]), leaves[index].type));
  return { wireRow: finishing.wireRow, program: finishing.build([...columns, finishing.record]) };
}

/** Of a change. Gives the columns of `DecodedChanges`, then whether the row has a new key, then its old key. */
export function changeReading(request: ChangeRequest, encodings: readonly Encoding[]): Reading {
  const { rowType, wanted, keyColumns, metadata } = request;
  const leaves = flatten(rowType);
  const fields = wantedFields(rowType, wanted);
  const keyNames = keyColumns.map((index) => leaves[index].path[0]);
  const wire = wireFields(fields, encodings);
  const wireKeys = wire.filter(({ name }) => keyNames.includes(name));
  const finishing = new Finishing(envelopeOf(wire, wireKeys, metadata));
  const { isDelete, isTruncate } = checkOperation(finishing, metadata.includes('isTruncate'));
  if (keyNames.length > 0)
    finishing.require(call('or', call('not', isDelete), finishing.input('before')), NO_BEFORE);
  const isGone = finishing.let(call('or', isDelete, isTruncate), 'is_gone');
  const after = valuesOf(finishing, ['after'], fields, encodings, isGone, request.keepsPlaceholders);
  const oldKey = keyNames.map((name) => {
    const at = fields.findIndex((field) => field.name === name);
    const value = finishing.valueOf(['before'], fields[at], encodings[at]);
    if (!fields[at].type.nullable) {
      finishing.require(
        call('or', call('not', isDelete), isThere(value)),
        `field "${name}" is missing from a delete's "before": the table's key must be the database's, or the table have REPLICA IDENTITY FULL`,
      );
    }
    return value;
  });
  const columns = wanted.map((index) => {
    const old = oldKey[keyColumns.indexOf(index)] as Expr | undefined;
    const value = after(leaves[index]);
    return asColumn(old ? call('if', isDelete, old, value) : value, leaves[index].type);
  });
  const differs = oldKey.map((old, at) => call('isDistinctFrom', old, after(leaves[keyColumns[at]])));
  const isMoved = call('and', call('not', isGone), ...oldKey.map(isThere), call('or', FALSE, ...differs));
  const program = finishing.build([
    ...columns,
    finishing.record,
    call('not', isGone),
    ...metadata.map((kind) => (kind === 'isTruncate' ? isTruncate : finishing.input(...PATHS[kind]))),
    isMoved,
    ...oldKey.map((old, at) => asColumn(old, leaves[keyColumns[at]].type)),
  ]);
  return { wireRow: finishing.wireRow, program };
}

/** Over the results of any `changeReading` of the request. */
export function removalPrograms(
  { wanted, isKeyless, keyColumns: given, metadata }: ChangeRequest,
  { program }: Reading,
): { readonly width: number; readonly findRemovals: Program; readonly deleteOldKeys: Program } {
  const keyColumns = isKeyless ? wanted : given;
  const inputs = program.outputs.map(({ type }) => type);
  const columns = inputs.map((type, index) => column(index, 'value', type));
  const width = wanted.length + 2 + metadata.length;
  const [record, isLive, ...facts] = columns.slice(wanted.length, width);
  const [isMoved, ...oldKey] = columns.slice(width);
  const deleted = wanted.map(
    (index, at) => (oldKey[keyColumns.indexOf(index)] as Expr | undefined) ?? blankOf(inputs[at]),
  );
  const where = (keep: Expr, outputs: readonly Expr[]): Program => ({
    inputs,
    steps: [{ kind: 'filter', keep }],
    outputs,
  });
  return {
    width,
    findRemovals: where(call('or', isMoved, call('not', isLive)), [record, isMoved]),
    deleteOldKeys: where(isMoved, [...deleted, record, FALSE, ...facts]),
  };
}

export function wireFields(fields: readonly Field[], encodings: readonly Encoding[]): Field[] {
  return fields.map((field, at) => wireField(field, encodings[at]));
}

export function envelopeOf(
  fields: readonly Field[],
  oldFields: readonly Field[],
  metadata: readonly ChangeFact[],
): RowType {
  const factsAt = (depth: number): Field[] =>
    metadata
      .filter((kind) => PATHS[kind].length === depth)
      .map((kind) => ({ name: PATHS[kind][depth - 1], type: FACT_TYPES[kind] }));
  const ifAny = (name: string, members: readonly Field[]): Field[] =>
    members.length > 0 ? [{ name, type: rowOf(members) }] : [];
  return rowOf(
    [
      { name: 'op', type: plain('string', true) },
      { name: 'before', type: rowOf(oldFields) },
      { name: 'after', type: rowOf(fields) },
      ...ifAny('source', factsAt(2)),
      ...factsAt(1),
    ],
    false,
  );
}

export function checkOperation(
  finishing: Finishing,
  takesTruncates: boolean,
): Readonly<Record<'isUpdate' | 'isDelete' | 'isTruncate', Expr>> {
  const given = finishing.input('op');
  finishing.require(
    isThere(given),
    `the record has no "op", so it is not Debezium's envelope. Read unwrapped rows in a plain format`,
  );
  const is = (op: string): Expr => call('not', call('isDistinctFrom', given, text(op)));
  const { truncate, message } = OTHER_OPERATIONS;
  for (const { op, reason } of takesTruncates ? [message] : [truncate, message])
    finishing.require(call('not', is(op)), reason);
  finishing.require(
    call('or', ...['r', 'c', 'u', 'd', truncate.op].map(is)),
    `the record's "op" is none of r, c, u and d`,
  );
  const isDelete = finishing.let(is('d'), 'is_delete');
  const isTruncate = takesTruncates ? finishing.let(is(truncate.op), 'is_truncate') : FALSE;
  finishing.require(
    call('or', isDelete, isTruncate, finishing.input('after')),
    'an insert or update has no "after"',
  );
  return { isUpdate: is('u'), isDelete, isTruncate };
}

/** The nullable value of each column of the row at `parent`. Required fields must be there, unless `isExempt`. */
export function valuesOf(
  finishing: Finishing,
  parent: readonly string[],
  fields: readonly Field[],
  encodings: readonly Encoding[],
  isExempt: Expr,
  keepsPlaceholders = false,
): (leaf: Leaf) => Expr {
  const values = new Map<string, Expr>();
  for (const [at, field] of fields.entries()) {
    const { name, type } = field;
    if (!keepsPlaceholders || encodings[at] !== 'plain')
      refusePlaceholders(finishing, parent, wireField(field, encodings[at]));
    const value = type.kind === 'row' ? undefined : finishing.valueOf(parent, field, encodings[at]);
    if (value) values.set(name, value);
    if (!type.nullable) {
      const isGiven = value ? isThere(value) : finishing.input(...parent, name);
      finishing.require(
        call('or', isExempt, isGiven),
        `field "${name}" is null or missing, but is not nullable`,
      );
    }
  }
  return ({ path }) => values.get(path[0]) ?? finishing.input(...parent, ...path);
}

/** Looks at the value as it was sent, since a decimal's placeholder would not convert. */
function refusePlaceholders(finishing: Finishing, parent: readonly string[], wire: Field): void {
  for (const { path, type } of flatten(rowOf([wire], false))) {
    const placeholders = placeholdersOf(type);
    if (placeholders.length === 0) continue;
    // One search, as a comparison for each would make a wide table's kernel slow to compile.
    const list = literal(placeholders, collection('array', withNullable(type, false)));
    finishing.require(
      call('not', call('arrayContains', list, finishing.input(...parent, ...path))),
      `field "${wire.name}" was left out of the change by the database: give the table REPLICA IDENTITY FULL`,
    );
  }
}

export function asColumn(value: Expr, type: LeafType): Expr {
  return type.nullable || !value.type.nullable ? value : call('coalesce', value, blankOf(type));
}
