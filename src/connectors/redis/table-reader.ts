import { isUtf8 } from 'node:buffer';
import { messageOf } from '../../data/errors.js';
import type { Field } from '../../data/types.js';
import type { DatabaseReader, Found, TableShape } from '../../ports/database.js';
import type { DatabaseAccess } from '../connector.js';
import type { RedisClient } from './redis-client.js';
import type { RedisAddress } from './table-address.js';
import { connectToTable, ROWS_PER_CALL } from './table-connection.js';
import { keyNamesOf } from './table-rows.js';

/** A value is not of the form that the table declares. */
class Unreadable extends Error {}

export async function openReader(
  address: RedisAddress,
  shape: TableShape,
  access: DatabaseAccess,
): Promise<DatabaseReader> {
  const connection = await connectToTable(address, access);
  const { valueType } = address;
  const fields = shape.rowType.fields.filter(({ name }) => !shape.key.includes(name));

  const findOne = async (client: RedisClient, name: string, key: string): Promise<Found> => {
    try {
      const members = await (valueType === 'hash' ? readHash(client, name, fields) : readJson(client, name));
      // Other programs' values often leave out what their key's name says.
      return members === undefined ? [] : [`{${[members.trim(), key.slice(1)].filter(Boolean).join()}`];
    } catch (error) {
      if (error instanceof Unreadable) return { reason: error.message };
      if (messageOf(error).startsWith('WRONGTYPE'))
        return { reason: `its key holds no ${valueType === 'hash' ? 'hash' : 'string'}` };
      throw error;
    }
  };

  const find = async (keys: readonly string[]): Promise<Found[]> => {
    const found: Found[] = [];
    for (let start = 0; start < keys.length; start += ROWS_PER_CALL) {
      const own = keys.slice(start, start + ROWS_PER_CALL);
      const names = keyNamesOf(
        address.name,
        shape,
        own.map((key) => Buffer.from(key)),
      );
      const findAll = (client: RedisClient): Promise<Found[]> =>
        Promise.all(
          names.map(async (name, at) => (typeof name === 'string' ? findOne(client, name, own[at]) : name)),
        );
      found.push(...(await connection.run(findAll)));
    }
    return found;
  };
  return { find, close: () => connection.close() };
}

/** Like `readHash`, it gives what stands between an object's braces; undefined if there is no such key. */
async function readJson(client: RedisClient, name: string): Promise<string | undefined> {
  const bytes = await client.getBuffer(name);
  if (bytes === null) return undefined;
  const text = textOf(bytes, 'its value').trim();
  if (!text.startsWith('{') || !isJson(text)) throw new Unreadable('its value is not a JSON object');
  return text.slice(1, -1);
}

async function readHash(
  client: RedisClient,
  name: string,
  fields: readonly Field[],
): Promise<string | undefined> {
  const hash = new Map(Object.entries(await client.hgetallBuffer(name)));
  if (hash.size === 0) return undefined;
  const members = fields.flatMap((field) => {
    const bytes = hash.get(field.name);
    if (!bytes) return [];
    const text = textOf(bytes, `field "${field.name}"`);
    // The decoder reads any other type from a string.
    const isNested = ['array', 'map', 'row'].includes(field.type.kind) && isJson(text);
    return [`${JSON.stringify(field.name)}:${isNested ? text : JSON.stringify(text)}`];
  });
  return members.join();
}

function textOf(bytes: Buffer, what: string): string {
  if (!isUtf8(bytes)) throw new Unreadable(`${what} is not UTF-8 text`);
  return bytes.toString();
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
