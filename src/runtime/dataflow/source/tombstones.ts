import type { Backend, Batch } from '../../../compute/backend.js';
import { scoped } from '../../../compute/scope.js';
import { flatten } from '../../../data/flatten.js';
import { packValues, type PackedValues } from '../../../data/records.js';
import { TableBuilder } from '../../../data/table-builder.js';
import { tableToRows } from '../../../data/table.js';
import type { Value } from '../../../data/types.js';
import type { Decoder, Rejection } from '../../../formats/decoder.js';
import type { Registries } from '../../../ports/schema-registry.js';
import type { RecordKey } from '../../../topology/endpoint-specs.js';
import type { SourceStage } from '../../../topology/plan.js';
import { columnsOfFields, rowTypeOfFields } from '../../../topology/planner/source-row.js';
import type { RecordOrigins } from '../origins.js';

/** Turns a table's tombstones into rows that have only those key columns that a value would have given. */
export class Tombstones {
  /** Undefined if there are no such columns. */
  private readonly decoder: Decoder | undefined;
  /** Where each of the key's columns goes among the decoded ones, then the record's number. */
  private readonly places: readonly number[];

  constructor(
    private readonly backend: Backend,
    { spec: { valueType }, wanted }: SourceStage,
    { codec, fields }: RecordKey,
    registries: Registries | undefined,
  ) {
    const keyType = rowTypeOfFields(valueType, fields);
    const columns = [...flatten(keyType).keys()];
    this.decoder =
      columns.length > 0 ? codec.decoder(backend, keyType, columns, registries, { isKey: true }) : undefined;
    this.places = [
      ...columnsOfFields(valueType, fields).map((column) => wanted.indexOf(column)),
      wanted.length,
    ];
  }

  /** For every key, since a value can also turn out to hold nothing. */
  async prepare(keys: PackedValues): Promise<void> {
    await this.decoder?.prepare?.(keys);
  }

  /** Borrows `batch`. Of the ascending `records`, those whose keys cannot be read are `unread`. */
  addTo(
    batch: Batch,
    records: readonly number[],
    origins: RecordOrigins,
  ): Promise<{ batch: Batch; unread: Rejection[] }> {
    const { backend, places } = this;
    return scoped(async (own) => {
      const { rows, unread } = await this.keysOf(records, origins);
      const deletes = new TableBuilder(batch.types, rows.length);
      rows.forEach((values, row) => places.forEach((place, at) => deletes.set(row, place, values[at])));
      const all = own(await backend.concat([batch, own(backend.upload(deletes.finish()))]));
      return { batch: backend.sort(all, [{ column: places[places.length - 1] }]), unread };
    });
  }

  private keysOf(
    records: readonly number[],
    origins: RecordOrigins,
  ): Promise<{ rows: Value[][]; unread: Rejection[] }> {
    const { backend, decoder } = this;
    return scoped(async (own) => {
      if (!decoder) return { rows: records.map((record) => [record]), unread: [] };
      const keys = records
        .map((record) => origins.locate(record))
        .map(({ chunk, index }) => chunk.keyAt(index));
      const { batch, rejections } = await decoder.decode([packValues(keys)]);
      return {
        rows: tableToRows(await backend.read(own(batch))).map((row) =>
          row.with(-1, records[row.at(-1) as number]),
        ),
        unread: rejections.map(({ record, reason }) => ({ record: records[record], reason })),
      };
    });
  }
}
