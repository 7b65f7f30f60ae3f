import type { RowType, ScalarType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { int64 } from '../../operators/core/input-row.js';
import { WEIGHT } from '../../operators/core/weights.js';
import type { Expr } from '../../expressions/tree.js';
import { json } from '../../formats/json/json.js';
import { withoutPrefix } from '../endpoint-specs.js';
import { can, describeLocation, holds } from '../locations.js';
import { invalidJob } from '../invalid-job.js';
import type { NodeOf } from '../logical-plan.js';
import { isPartitioned } from '../partitioned-files.js';
import type { Encoding, Pipe } from '../plan.js';
import { asUpserts, changedUpserts, netted, oneByOne } from './netting.js';
import { pipe, TRUE, type Row } from './row.js';
import { columnsOfFields, rowTypeOfFields } from './source-row.js';

export function sinkPipe(node: NodeOf<'sink'>, row: Row): Pipe {
  const {
    spec,
    inputs: [{ rowType }],
  } = node;
  const write = (ready: Row): Pipe => writing(node, ready);
  if (row.pairing) return changedUpserts(row, write);
  if (!row.weight) return write(row);
  if (spec.codec.changes) return netted(row, spec.primaryKey ? write : (net) => oneByOne(net, write));
  if (!spec.key || !can(spec.location, 'upsert')) return write(row);
  return asUpserts(row, columnsOfFields(rowType, spec.key.fields), write);
}

function writing(node: NodeOf<'sink'>, row: Row): Pipe {
  const { location, codec, headers, timestamp, omitted = [] } = node.spec;
  const { changes } = codec;
  const { rowType } = node.inputs[0];
  const columnsOf = (fields: readonly string[]): Expr[] =>
    columnsOfFields(rowType, fields).map((index) => row.columns.get(index) as Expr);
  const valueFields = rowType.fields.map(({ name }) => name).filter((name) => !omitted.includes(name));
  const valueType = rowTypeOfFields(rowType, valueFields);
  const isInsert = row.weight ? call('greater', row.weight, int64(0)) : TRUE;
  const isKeyed = can(location, 'upsert') || isPartitioned(location);
  const key = isKeyed ? recordKey(node, row) : changes ? undefined : tableKey(row);
  const outputs = [
    ...(changes?.recordOf(valueType, columnsOf(valueFields), isInsert) ?? columnsOf(valueFields)),
    ...(key ? [...key.columns, row.isLive] : []),
    ...columnsOf([headers, timestamp].filter((name) => name !== undefined)),
    ...row.origin,
  ];
  return pipe(row, outputs, [
    {
      kind: 'sink',
      // Sinks that share a file or stdout are told apart by this object.
      location: holds(location, 'lines') ? { ...location } : location,
      value: { codec, rowType: changes?.recordTypeOf(valueType) ?? valueType },
      key: key?.encoding,
      isUpdating: node.inputs[0].changes === 'updating',
      isCounted: row.weight !== undefined && !changes,
      hasHeaders: headers !== undefined,
      hasTimestamp: timestamp !== undefined,
    },
  ]);
}

interface Key {
  readonly encoding: Encoding;
  readonly columns: readonly Expr[];
}

function recordKey(
  { spec, inputs: [{ rowType, changes }] }: NodeOf<'sink'>,
  { columns }: Row,
): Key | undefined {
  const { key, location, codec } = spec;
  if (!key) {
    if (changes !== 'updating' || codec.changes) return undefined;
    throw invalidJob(
      `The rows for ${describeLocation(location)} update earlier ones, so they need a key. In SQL, use upsert-kafka with a PRIMARY KEY.`,
    );
  }
  return {
    encoding: { codec: key.codec, rowType: withoutPrefix(rowTypeOfFields(rowType, key.fields), key.prefix) },
    columns: columnsOfFields(rowType, key.fields).map((index) => columns.get(index) as Expr),
  };
}

/** A file has no keys, but an updating stream's final table is gathered by its update keys, or by its weights. */
function tableKey({ identity, updateKeys, weight }: Row): Key | undefined {
  if (!identity && !weight) return undefined;
  const columns = weight ? [weight] : updateKeys;
  const fields = columns.map(({ type }, at) => ({
    name: weight ? WEIGHT : `key${at}`,
    type: type as ScalarType,
  }));
  const rowType: RowType = { kind: 'row', nullable: false, fields };
  return { encoding: { codec: json().codec, rowType }, columns };
}
