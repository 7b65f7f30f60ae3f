import type { Backend, Batch } from '../../compute/backend.js';
import { scoped, type Own } from '../../compute/scope.js';
import { allOrFirstFault } from '../../data/attempts.js';
import { flatten } from '../../data/flatten.js';
import type { PackedValues } from '../../data/records.js';
import { columnReader } from '../../data/table.js';
import type { RowType } from '../../data/types.js';
import type { Decoded, Decoder, Rejection } from '../decoder.js';
import type { Encoding } from './encodings.js';
import type { Reading } from './envelope.js';
import { maskValues } from './mask-values.js';

/** One for each wanted field. */
export type Encodings = readonly Encoding[];

/** A chunk's values to decode, and their encodings. Those of one schema are the same object. */
export interface Sorted {
  readonly payloads: PackedValues;
  /** Of the records that are no tombstones. */
  readonly found: ReadonlySet<Encodings>;
  encodingsAt(index: number): Encodings;
}

/** Knows how each record holds its columns. */
export interface Sorter {
  /** The encodings of a record that has no schema. */
  readonly usual: Encodings;
  /** Fetches what `sort` will need, and gives the encodings that it will find. */
  learn?(backend: Backend, values: PackedValues): Promise<ReadonlySet<Encodings>>;
  /** Values that are on the device stay there, unless their schemas differ. */
  sort(backend: Backend, own: Own, values: PackedValues): Promise<Sorted>;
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
    const { backend, sorter } = this.parts;
    if (!sorter.learn) return;
    // First, since it asks for many schemas at once and refuses records that are not framed.
    await this.usual.decoder.prepare?.(values);
    for (const encodings of await sorter.learn(backend, values)) {
      const dialect = this.dialectOf(encodings);
      if (dialect !== this.usual) await dialect.decoder.prepare?.(values);
    }
  }

  decode(chunks: readonly PackedValues[]): Promise<Decoded> {
    const { backend, sorter, recordColumn } = this.parts;
    return scoped(async (own) => {
      const sorted = await allOrFirstFault(chunks.map((chunk) => sorter.sort(backend, own, chunk)));
      const payloads = sorted.map((chunk) => chunk.payloads);
      const dialectsOf = new Map(
        sorted.flatMap(({ found }) => [...found]).map((it) => [it, this.dialectOf(it)]),
      );
      const [first = this.usual, ...others] = new Set(dialectsOf.values());
      const parts: Decoded[] = [];
      if (others.length === 0) parts.push(await this.finish(own, first, payloads));
      else {
        // A tombstone may go with any dialect, as long as it goes with just one.
        const byRecord = sorted.flatMap((chunk) =>
          Array.from(
            { length: chunk.payloads.count },
            (_, at) => dialectsOf.get(chunk.encodingsAt(at)) ?? first,
          ),
        );
        for (const dialect of [first, ...others]) {
          const isOwn = (record: number): boolean => byRecord[record] === dialect;
          const part = await this.finish(own, dialect, maskValues(payloads, isOwn));
          parts.push({ ...part, rejections: part.rejections.filter(({ record }) => isOwn(record)) });
        }
      }
      const batches = parts.map(({ batch }) => batch);
      const batch: Batch =
        batches.length === 1
          ? backend.slice(batches[0], 0, batches[0].rows)
          : backend.sort(own(await backend.concat(batches)), [{ column: recordColumn }]);
      return {
        batch,
        rejections: parts.flatMap((part) => part.rejections).sort((a, b) => a.record - b.record),
        hostDecoded: parts.reduce((sum, { hostDecoded }) => sum + hostDecoded, 0),
      };
    });
  }

  private async finish(own: Own, dialect: Dialect, payloads: readonly PackedValues[]): Promise<Decoded> {
    const decoded = await dialect.decoder.decode(payloads);
    const { batch, failures } = await this.parts.backend.evaluate(own(decoded.batch), dialect.program);
    own(batch);
    const recordAt = failures && columnReader(failures.rows, failures.rows.types.length - 1);
    const failed = failures?.reasons.map((reason, row): Rejection => ({
      record: recordAt?.(row) as number,
      reason,
    }));
    return {
      batch,
      rejections: [...decoded.rejections, ...(failed ?? [])],
      hostDecoded: decoded.hostDecoded,
    };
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
