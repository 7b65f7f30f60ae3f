import type { Backend, Batch } from '../../../compute/backend.js';
import type { Own } from '../../../compute/scope.js';
import { MAX_RECORD_BYTES } from '../../../data/limits.js';
import { packValues, valueAt } from '../../../data/records.js';
import type { Decoder, Rejection } from '../../../formats/decoder.js';
import type { Codec } from '../../../formats/format.js';
import { reasonOf } from '../../../formats/refusal.js';
import { INT32 } from '../../../operators/core/input-row.js';
import type { RecordOrigins } from '../origins.js';

/** Each record gives one row, unless it is among the rejections. Those in `moves` give two. */
interface Rows {
  readonly batch: Batch;
  readonly rejections: readonly Rejection[];
  readonly moves: readonly number[];
  readonly hostDecoded: number;
}

interface Found {
  readonly events: Uint8Array[];
  /** By event: its record, and that plus its place in the list, from 0. */
  readonly records: number[];
  readonly places: number[];
  readonly rejections: Rejection[];
}

/**
 * Reads the records that are lists of events. A decoder gives one row for a record, and rejects a list. So ordinary
 * records cost nothing more, and the events of lists are then decoded as records of their own.
 */
export class EventLists {
  constructor(
    private readonly backend: Backend,
    private readonly eventsIn: Required<Codec>['eventsIn'],
    /** Whether a column is appended to the rows: their record's number, plus their place in its list. */
    private readonly addsPlaces: boolean,
  ) {}

  /** The last column of `rows` is the record's number. The records that are `excluded` stay rejected. */
  async addTo(
    own: Own,
    rows: Rows,
    origins: RecordOrigins,
    decoder: Decoder,
    excluded: ReadonlyMap<number, unknown>,
  ): Promise<Rows> {
    const { backend } = this;
    const columns = [...rows.batch.types.keys()];
    const last = columns.length - 1;
    const batch = this.addsPlaces ? own(backend.project(rows.batch, [...columns, last])) : rows.batch;
    const { events, records, places, rejections } = this.find(rows.rejections, origins, excluded);
    if (events.length === 0) return { ...rows, batch, rejections };

    const decoded = await decoder.decode([packValues(events)]);
    own(decoded.batch);
    const words = Uint32Array.from([...records, ...places]);
    const owners = own(
      backend.upload({ types: [INT32, INT32], rows: events.length, words, heap: new Uint8Array() }),
    );
    const owned = own(await backend.lookup(decoded.batch, last, owners));
    const kept = [...columns.slice(0, last), last + 1, ...(this.addsPlaces ? [last + 2] : [])];
    const all = own(await backend.concat([batch, own(backend.project(owned, kept))]));
    const bad = decoded.rejections.map(({ record: event, reason }) => ({
      record: records[event],
      reason: `in element ${places[event] - records[event] + 1} of the array, ${reason}`,
    }));
    return {
      batch: own(backend.sort(all, [{ column: last }])),
      rejections: [...rejections, ...bad].sort((a, b) => a.record - b.record),
      moves: records.filter((record, event) => places[event] > record),
      hostDecoded: rows.hostDecoded + decoded.hostDecoded,
    };
  }

  private find(
    rejections: readonly Rejection[],
    origins: RecordOrigins,
    excluded: ReadonlyMap<number, unknown>,
  ): Found {
    const found: Found = { events: [], records: [], places: [], rejections: [] };
    for (const rejection of rejections) {
      const { record, reason } = rejection;
      const events =
        reason === undefined || excluded.has(record) ? undefined : this.eventsOf(origins, record);
      if (!events) found.rejections.push(rejection);
      else if (typeof events === 'string') found.rejections.push({ record, reason: events });
      // An empty list is skipped, like a tombstone.
      else if (events.length === 0) found.rejections.push({ record, reason: undefined });
      else {
        events.forEach((event, place) => {
          found.events.push(event);
          found.records.push(record);
          found.places.push(record + place);
        });
      }
    }
    return found;
  }

  /** A string says why the list is broken. */
  private eventsOf(origins: RecordOrigins, record: number): Uint8Array[] | string | undefined {
    const { chunk, index } = origins.locate(record);
    const value = valueAt(chunk.values, index);
    try {
      return value && value.length <= MAX_RECORD_BYTES ? this.eventsIn(value) : undefined;
    } catch (error) {
      return reasonOf(error);
    }
  }
}
