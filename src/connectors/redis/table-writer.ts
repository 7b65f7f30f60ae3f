import { Cluster } from 'ioredis';
import { GStreamError } from '../../data/errors.js';
import type {
  DatabaseWriter,
  Refusal,
  RowBatch,
  SinkRow,
  StoredOffset,
  TableShape,
} from '../../ports/database.js';
import type { DatabaseAccess } from '../connector.js';
import { lastOfEachKey } from '../last-of-each-key.js';
import type { RedisConnection } from './redis-connection.js';
import type { RedisAddress } from './table-address.js';
import { connectToTable, ROWS_PER_CALL } from './table-connection.js';
import { keyNamesOf, textsOf } from './table-rows.js';

/**
 * Replaces KEYS[first] and those after it. From ARGV[at] come the TTL in milliseconds (0 for none), and then for each key
 * a count and that many words: none to delete it, one for its JSON, and else a hash's names and values.
 */
const WRITE_ROWS = `
  local function write_rows(first, at)
    local ttl = ARGV[at]
    at = at + 1
    for index = first, #KEYS do
      local key, count = KEYS[index], tonumber(ARGV[at])
      if count == 1 then redis.call('SET', key, ARGV[at + 1]) else redis.call('DEL', key) end
      if count > 1 then redis.call('HSET', key, unpack(ARGV, at + 1, at + count)) end
      if ttl ~= '0' then redis.call('PEXPIRE', key, ttl) end
      at = at + 1 + count
    end
  end`;
const WRITE_ALONE = `${WRITE_ROWS} write_rows(1, 1)`;
/** KEYS[1] holds the offset. ARGV begins with the one that it must be, the next, and the refusals. */
const WRITE_WITH_OFFSET = `${WRITE_ROWS}
  if redis.call('HGET', KEYS[1], 'offset') ~= ARGV[1] then return 0 end
  write_rows(2, 4)
  redis.call('HSET', KEYS[1], 'offset', ARGV[2], 'refusals', ARGV[3])
  return 1`;

type Word = string | Buffer;

interface Change {
  readonly name: string;
  readonly words: readonly Word[];
}

export async function openWriter(
  address: RedisAddress,
  shape: TableShape,
  access: DatabaseAccess,
): Promise<DatabaseWriter> {
  return new RedisWriter(await connectToTable(address, access), address, shape);
}

class RedisWriter implements DatabaseWriter {
  constructor(
    private readonly connection: RedisConnection,
    private readonly address: RedisAddress,
    private readonly shape: TableShape,
  ) {}

  prepare(): Promise<void> {
    return Promise.resolve();
  }

  async storedOffset(stream: string): Promise<StoredOffset | undefined> {
    const [offset, refusals] = await this.connection.run((client) =>
      client.hmget(offsetKeyOf(stream), 'offset', 'refusals'),
    );
    if (offset === null) return undefined;
    return { offset: Number(offset), refusals: JSON.parse(refusals ?? '[]') as Refusal[] };
  }

  async beginStream(stream: string, offset: number): Promise<void> {
    await this.connection.run((client) => client.hsetnx(offsetKeyOf(stream), 'offset', offset));
  }

  /** A large batch goes in several scripts, each of which moves the offset past its own rows. */
  async write(
    { stream, from, to, rows }: RowBatch,
    onRefusal: (refusal: Refusal) => void,
  ): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    for (let start = 0; start === 0 || start < rows.length; start += ROWS_PER_CALL) {
      const end = start + ROWS_PER_CALL;
      const changes = this.changesOf(lastOfEachKey(rows.slice(start, end)), (refusal) => {
        onRefusal(refusal);
        refusals.push(refusal);
      });
      const next = { offset: rows.at(end)?.offset ?? to, refusals };
      if (!(await this.apply(stream, start === 0 ? from : rows[start].offset, next, changes)))
        throw new GStreamError('FENCED', `Redis no longer has the offset ${from} for ${stream}.`);
    }
    return refusals;
  }

  async endStream(stream: string): Promise<void> {
    await this.connection.run((client) => client.del(offsetKeyOf(stream)));
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private changesOf(rows: readonly SinkRow[], refuse: (refusal: Refusal) => void): Change[] {
    const { address, shape } = this;
    const fields = shape.rowType.fields.map(({ name }) => name);
    const keys = rows.map(({ key }) => key as Uint8Array);
    const names = keyNamesOf(address.name, shape, keys);
    const values = address.valueType === 'hash' ? rows.flatMap(({ value }) => (value ? [value] : [])) : [];
    const hashes = textsOf(fields, values);
    let nextHash = 0;
    const wordsOf = (value: Uint8Array): Word[] | { readonly reason: string } => {
      if (address.valueType === 'json') return [Buffer.from(value)];
      const texts = hashes[nextHash++];
      return 'reason' in texts
        ? texts
        : texts.flatMap((text, at) => (text === null ? [] : [fields[at], text]));
    };
    return rows.flatMap(({ offset, value }, index) => {
      const [name, words] = [names[index], value ? wordsOf(value) : []];
      if (typeof name !== 'string') refuse({ offset, ...name });
      else if ('reason' in words) refuse({ offset, ...words });
      else return [{ name, words }];
      return [];
    });
  }

  /** False if the stored offset is not `from`. */
  private async apply(
    stream: string,
    from: number,
    next: StoredOffset,
    changes: readonly Change[],
  ): Promise<boolean> {
    const ttl = String(this.address.ttlMs ?? 0);
    const evaluate = (script: string, keys: Word[], args: Word[], own: readonly Change[]): Promise<unknown> =>
      this.connection.run((client) =>
        client.call('eval', [
          ...[script, keys.length + own.length, ...keys, ...own.map(({ name }) => name), ...args, ttl],
          ...own.flatMap(({ words }) => [words.length, ...words]),
        ]),
      );
    const isCluster = this.connection.client instanceof Cluster;
    if (isCluster) {
      // A cluster's script can touch the keys of only one slot. So the rows go first, and a crash may repeat them.
      if ((await this.storedOffset(stream))?.offset !== from) return false;
      await Promise.all(changes.map((change) => evaluate(WRITE_ALONE, [], [], [change])));
    }
    const offsets = [String(from), String(next.offset), JSON.stringify(next.refusals)];
    return (
      (await evaluate(WRITE_WITH_OFFSET, [offsetKeyOf(stream)], offsets, isCluster ? [] : changes)) === 1
    );
  }
}

function offsetKeyOf(stream: string): string {
  return `gstream:offsets:${stream}`;
}
