import type { Backend } from '../../../compute/backend.js';
import type { Own } from '../../../compute/scope.js';
import { TOMBSTONE } from '../../../data/records.js';
import { type ChangeRejection, type DecodedChanges } from '../../../formats/changes.js';
import { maskValues } from '../../../formats/debezium/mask-values.js';
import type { Decoded, Decoder } from '../../../formats/decoder.js';
import type { Warn } from '../../../formats/read-rules.js';
import type { FetchedRecords } from '../../../ports/log.js';
import type { Registries } from '../../../ports/schema-registry.js';
import { listedTopics } from '../../../topology/locations.js';
import type { SourceStage } from '../../../topology/plan.js';
import { hasEventPlaces } from '../../../topology/planner/source-inputs.js';
import { columnsOfFields } from '../../../topology/planner/source-row.js';
import { EventLists } from './event-lists.js';
import { HeaderSchemaIds } from './header-schema-ids.js';
import { KeyColumns } from './key-columns.js';
import type { RecordOrigins } from '../origins.js';
import { readContextsOf } from './read-context.js';
import { repeatedDeletes } from './repeated-deletes.js';
import { Tombstones } from './tombstones.js';

/** The batch has a stage's input columns up to its facts. A rejection with no reason is a skipped tombstone. */
export type SourceRows = Omit<DecodedChanges, 'deletes'>;

/** Decodes the values and keys of a source's records. */
export class SourceDecoder {
  private readonly values: Decoder;
  private readonly keys: KeyColumns | undefined;
  private readonly tombstones: Tombstones | undefined;
  private readonly lists: EventLists | undefined;
  private readonly headerIds: HeaderSchemaIds;

  constructor(
    backend: Backend,
    private readonly stage: SourceStage,
    registries: Registries | undefined,
    warn?: Warn,
  ) {
    const { spec, wanted, wantedOfKey, changeMetadata: metadata = [], keepsPlaceholders } = stage;
    const { codec, valueType: rowType, key, keyRow } = spec;
    const keyColumns = columnsOfFields(rowType, key?.fields ?? []);
    const contexts = readContextsOf(spec, warn);
    this.headerIds = new HeaderSchemaIds(backend, registries, listedTopics(spec.location).at(0));
    const ofValues = this.headerIds.values.schemas?.registries;
    const ofKeys = this.headerIds.keys.schemas?.registries;
    this.values = codec.changes
      ? codec.changes.decoder(
          backend,
          { rowType, wanted, keyColumns, metadata, keepsPlaceholders, isKeyless: !key },
          ofValues,
        )
      : codec.decoder(backend, rowType, wanted, ofValues, contexts.value);
    this.keys =
      keyRow && wantedOfKey.length > 0
        ? new KeyColumns(backend, keyRow, wantedOfKey, ofKeys, contexts.key)
        : undefined;
    this.tombstones = key && new Tombstones(backend, stage, key, ofKeys);
    this.lists = codec.eventsIn && new EventLists(backend, codec.eventsIn, hasEventPlaces(spec, stage.facts));
  }

  async prepare(records: FetchedRecords): Promise<void> {
    const { headerIds } = this;
    const headersAt: FetchedRecords['headersAt'] = (index) => records.headersAt(index);
    await this.values.prepare?.(await headerIds.values.examine(records, headersAt));
    if (!headerIds.keys.schemas?.isUsed) return;
    const keys = await headerIds.keys.examine(records.keys(), headersAt);
    await this.keys?.prepare(keys);
    await this.tombstones?.prepare(keys);
  }

  async decode(own: Own, fetched: RecordOrigins): Promise<SourceRows> {
    const origins = this.headerIds.framed(fetched);
    if (!this.keys) return this.decodeEvents(own, origins, new Map());
    const keys = await this.keys.decode(own, origins);
    const rows = await this.decodeEvents(own, origins, keys.faults);
    const batch = await keys.appendTo(rows.batch, this.stage.wanted.length);
    return { ...rows, batch, hostDecoded: rows.hostDecoded + keys.hostDecoded };
  }

  private async decodeEvents(
    own: Own,
    origins: RecordOrigins,
    keyFaults: ReadonlyMap<number, string>,
  ): Promise<SourceRows> {
    const rows = await this.decodeValues(own, origins, keyFaults);
    return this.lists?.addTo(own, rows, origins, this.decoderOf(origins), keyFaults) ?? rows;
  }

  private decoderOf({ chunks }: RecordOrigins): Decoder {
    return chunks[0].decoder ?? this.values;
  }

  /** The records in `keyFaults` are not decoded. They are rejected with the reasons given there. */
  private async decodeValues(
    own: Own,
    origins: RecordOrigins,
    keyFaults: ReadonlyMap<number, string>,
  ): Promise<SourceRows> {
    const all = origins.chunks.map(({ values }) => values);
    const values = keyFaults.size > 0 ? maskValues(all, (record) => !keyFaults.has(record)) : all;
    const decoded: Decoded & Partial<DecodedChanges> = await this.decoderOf(origins).decode(values);
    own(decoded.batch);
    const rejections = decoded.rejections.map((rejection): ChangeRejection => {
      const reason = keyFaults.get(rejection.record);
      if (reason === undefined) return rejection;
      const { chunk, index } = origins.locate(rejection.record);
      const isSkipped = !this.tombstones && chunk.values.lengths[index] === TOMBSTONE;
      return isSkipped ? rejection : { ...rejection, reason };
    });
    const rows = { ...decoded, rejections, moves: decoded.moves ?? [] };
    if (!this.tombstones) return rows;

    const tombstones = rejections.filter(({ reason }) => reason === undefined).map(({ record }) => record);
    const ofKeys = new Map(rejections.flatMap((it) => (it.isDeleteOfKey ? [[it.record, it.reason]] : [])));
    const repeats =
      decoded.deletes && repeatedDeletes(origins, [...decoded.deletes, ...ofKeys.keys()], tombstones);
    const deletes = new Set([...tombstones.filter((record) => !repeats?.has(record)), ...ofKeys.keys()]);
    if (deletes.size === 0) return rows;
    const { batch, unread } = await this.tombstones.addTo(
      decoded.batch,
      [...deletes].sort((a, b) => a - b),
      origins,
    );
    const failed = unread.map(({ record, reason }) => {
      const subject = ofKeys.has(record)
        ? `${ofKeys.get(record)}, and its record's key`
        : "a tombstone's key";
      return { record, reason: `${subject} cannot be read: ${reason ?? 'it has none'}` };
    });
    const others = rejections.filter(({ record }) => !deletes.has(record));
    return {
      ...rows,
      batch: own(batch),
      rejections: [...others, ...failed].sort((a, b) => a.record - b.record),
    };
  }
}
