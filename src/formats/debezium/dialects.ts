import type { Backend, Batch } from '../../compute/backend.js';
import { scoped, type Own } from '../../compute/scope.js';
import { flatten } from '../../data/flatten.js';
import { TOMBSTONE, type PackedValues } from '../../data/records.js';
import { columnReader } from '../../data/table.js';
import type { RowType } from '../../data/types.js';
import type { Decoded, Decoder, Rejection } from '../decoder.js';
import type { Encoding } from './encodings.js';
import type { Reading } from './envelope.js';
import { maskValues } from './mask-values.js';

/** One for each wanted field. */
export type Encodings = readonly Encoding[];

/** Knows how each record holds its columns. */
export interface Sorter {
  /** The encodings of a record that has no schema. */
  readonly usual: Encodings;
  /** Fetches what `sort` will need. */
  learn?(values: PackedValues): Promise<void>;
  /** The values to decode, and by record their encodings, in which those of one schema are the same object. */
  sort(values: PackedValues): { readonly payloads: PackedValues; readonly encodings: readonly Encodings[] };
}

export interface DialectParts {
  readonly backend: Backend;
  readonly sorter: Sorter;
  /** Where a reading's results have the record's number. */
  readonly recordColumn: number;
  readingOf(encodings: Encodings): Reading;
  decoderOf(wireRow: RowType, wanted: readonly number[]): Decoder;
}

interface Dialect extends Reading {
  readonly decoder: Decoder;
}

/**
 * Decodes with the format's own decoder, and finishes in expressions: once for each set of encodings among the
 * records. That is one, but for the batch in which a column's type has changed.
 */
export class Dialects implements Decoder {
  readonly usual: Dialect;
  private readonly dialects = new Map<string, Dialect>();

  constructor(private readonly parts: DialectParts) {
    this.usual = this.dialectOf(parts.sorter.usual);
  }

  async prepare(values: PackedValues): Promise<void> {
    const { sorter } = this.parts;
    if (!sorter.learn) return;
    // First, since it asks for many schemas at once and refuses records that are not framed.
    await this.usual.decoder.prepare?.(values);
    await sorter.learn(values);
    for (const encodings of new Set(sorter.sort(values).encodings)) {
      const dialect = this.dialectOf(encodings);
      if (dialect !== this.usual) await dialect.decoder.prepare?.(values);
    }
  }

  decode(chunks: readonly PackedValues[]): Promise<Decoded> {
    const { backend, sorter, recordColumn } = this.parts;
    const sorted = chunks.map((chunk) => sorter.sort(chunk));
    const payloads = sorted.map((chunk) => chunk.payloads);
    // `flatMap` is several times slower.
    const byRecord = ([] as Encodings[]).concat(...sorted.map(({ encodings }) => encodings));
    const tombstones = tombstonesIn(payloads);
    const found = new Map<Encodings, Dialect>();
    let last: Encodings | undefined;
    for (let record = 0; record < byRecord.length; record++) {
      // A tombstone has no encodings, and must not cost a pass of its own.
      if (byRecord[record] === last || tombstones.has(record)) continue;
      last = byRecord[record];
      if (!found.has(last)) found.set(last, this.dialectOf(last));
    }
    const dialects = found.size > 0 ? new Set(found.values()) : new Set([this.usual]);
    return scoped(async (own) => {
      const parts: Decoded[] = [];
      for (const dialect of dialects) {
        const isOwn = (record: number): boolean => found.get(byRecord[record]) === dialect;
        parts.push(
          await this.finish(own, dialect, dialects.size > 1 ? maskValues(payloads, isOwn) : payloads),
        );
      }
      const batches = parts.map(({ batch }) => batch);
      const batch: Batch =
        batches.length === 1
          ? backend.slice(batches[0], 0, batches[0].rows)
          : backend.sort(own(await backend.concat(batches)), [{ column: recordColumn }]);
      const rejections = [
        ...parts.flatMap((part) => part.rejections),
        ...[...tombstones].map((record) => ({ record, reason: undefined })),
      ];
      return {
        batch,
        rejections: rejections.sort((a, b) => a.record - b.record),
        hostDecoded: parts.reduce((sum, { hostDecoded }) => sum + hostDecoded, 0),
      };
    });
  }

  /** Leaves out of its rejections the records that have no value. */
  private async finish(own: Own, dialect: Dialect, payloads: readonly PackedValues[]): Promise<Decoded> {
    const decoded = await dialect.decoder.decode(payloads);
    const { batch, failures } = await this.parts.backend.evaluate(own(decoded.batch), dialect.program);
    own(batch);
    const recordAt = failures && columnReader(failures.rows, failures.rows.types.length - 1);
    const failed = failures?.reasons.map((reason, row): Rejection => ({
      record: recordAt?.(row) as number,
      reason,
    }));
    const undecoded = decoded.rejections.filter(({ reason }) => reason !== undefined);
    return { batch, rejections: [...undecoded, ...(failed ?? [])], hostDecoded: decoded.hostDecoded };
  }

  private dialectOf(encodings: Encodings): Dialect {
    const name = encodings.join();
    let dialect = this.dialects.get(name);
    if (!dialect) {
      const reading = this.parts.readingOf(encodings);
      const decoder = this.parts.decoderOf(reading.wireRow, [...flatten(reading.wireRow).keys()]);
      this.dialects.set(name, (dialect = { ...reading, decoder }));
    }
    return dialect;
  }
}

function tombstonesIn(chunks: readonly PackedValues[]): Set<number> {
  const records = new Set<number>();
  let first = 0;
  for (const { count, lengths } of chunks) {
    for (let index = 0; index < count; index++) if (lengths[index] === TOMBSTONE) records.add(first + index);
    first += count;
  }
  return records;
}
