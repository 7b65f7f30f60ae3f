import type { Backend, Batch } from '../../../compute/backend.js';
import type { Own } from '../../../compute/scope.js';
import { flatten } from '../../../data/flatten.js';
import type { PackedValues } from '../../../data/records.js';
import { TableBuilder } from '../../../data/table-builder.js';
import type { Decoded, Decoder } from '../../../formats/decoder.js';
import type { ReadContext } from '../../../formats/read-rules.js';
import { INT32 } from '../../../operators/core/input-row.js';
import type { Registries } from '../../../ports/schema-registry.js';
import { withoutPrefix, type KeyRow } from '../../../topology/endpoint-specs.js';
import { keysOf, type RecordOrigins } from '../origins.js';

export interface DecodedKeys {
  /** By record, why its key cannot be used. */
  readonly faults: ReadonlyMap<number, string>;
  readonly hostDecoded: number;
  /** Appends the key's columns to a batch. It must have no row of a record in `faults`. */
  appendTo(batch: Batch, recordColumn: number): Promise<Batch>;
}

/** Decodes columns from records' keys. Where there is no key they are null, if they may be. */
export class KeyColumns {
  private readonly decoder: Decoder;
  private readonly mayLackKey: boolean;

  constructor(
    private readonly backend: Backend,
    { codec, rowType, prefix }: KeyRow,
    wanted: readonly number[],
    registries: Registries | undefined,
    context: ReadContext,
  ) {
    const leaves = flatten(rowType);
    this.decoder = codec.decoder(backend, withoutPrefix(rowType, prefix), wanted, registries, context);
    this.mayLackKey = wanted.every((index) => leaves[index].isPresence || leaves[index].type.nullable);
  }

  async prepare(keys: PackedValues): Promise<void> {
    await this.decoder.prepare?.(keys);
  }

  async decode(own: Own, origins: RecordOrigins): Promise<DecodedKeys> {
    const { backend } = this;
    const decoded = await this.decoder.decode(origins.chunks.map(keysOf));
    own(decoded.batch);
    const faults = decoded.rejections
      .filter(({ reason }) => reason !== undefined || !this.mayLackKey)
      .map(
        ({ record, reason }) =>
          [record, `the record's key cannot be read: ${reason ?? 'it has none'}`] as const,
      );
    return {
      faults: new Map(faults),
      hostDecoded: decoded.hostDecoded,
      appendTo: async (batch, recordColumn) =>
        own(await backend.lookup(batch, recordColumn, await this.byRecord(own, decoded))),
    };
  }

  /** A row for every record, blank for those that gave none. */
  private async byRecord(own: Own, { batch, rejections }: Decoded): Promise<Batch> {
    const { backend } = this;
    const columns = [...batch.types.keys()].slice(0, -1);
    const keys = own(backend.project(batch, columns));
    if (rejections.length === 0) return keys;
    const blank = own(backend.upload(new TableBuilder(keys.types, 1).finish()));
    const words = new Uint32Array(keys.rows + rejections.length);
    for (let record = 0, missing = 0; record < words.length; record++) {
      const isMissing = rejections.at(missing)?.record === record;
      words[record] = isMissing ? keys.rows : record - missing;
      if (isMissing) missing++;
    }
    const places = own(backend.upload({ types: [INT32], rows: words.length, words, heap: new Uint8Array() }));
    const spread = own(await backend.lookup(places, 0, own(await backend.concat([keys, blank]))));
    return own(
      backend.project(
        spread,
        columns.map((column) => column + 1),
      ),
    );
  }
}
