import { parseDuration } from '../../data/duration.js';
import { collection, plain, type DataType, type Field, type PlainKind } from '../../data/types.js';
import type { AggregateName } from '../../operators/aggregate/aggregate-call.js';

// A savepoint says what an operator stores only in its signature, so this reads signatures back.

export interface StoredAggregate {
  readonly name: string;
  readonly function: AggregateName;
  /** Of its argument, after its filter. */
  readonly type: DataType | undefined;
  /** The number of the column of values that it keeps, if it does. */
  readonly set: number | undefined;
  /** Whether it keeps each row's value with its position, as ARRAY_AGG and LISTAGG do. */
  readonly isListed: boolean;
  readonly isByArrival: boolean;
}

/** What an operator stores. */
export interface Contents {
  /** The kind of operator, with its keys, window and order: the part of its signature that no edit may change. */
  readonly basis: string;
  readonly ttlMs: number;
  readonly aggregates: readonly StoredAggregate[];
  /** For each input, the columns that are stored with its rows. */
  readonly carried: readonly (readonly Field[])[];
  /** The fields of a `process`'s state. */
  readonly state: readonly Field[];
}

const GRAMMARS = [
  /^(?<basis>(?:tumble|hop|cumulate|session|attached windows|running)\b.*?\]) of \[(?<aggregates>.*)\]$/s,
  /^(?<basis>\w+ join .*?\]) of \[(?<left>.*?)\] and \[(?<right>.*)\]$/s,
  /^(?<basis>(?:over|windows of) .*?\]) of \[(?<left>.*?)\] with \[(?<aggregates>.*)\]$/s,
  // A retraction must find its row, so a ranking of changes can neither gain nor lose a column.
  /^(?<basis>top\b[^[]* of changes .*)$/s,
  /^(?<basis>(?:top(?:\(ttl \d+ ms\))?|keep|lag) .*?\]) of \[(?<left>.*)\]$/s,
  /^(?<basis>process .*?\]) of \[(?<left>.*?)\] with state row\((?<state>.*)\)$/s,
];
/** The digest that follows a signature where updating streams meet the operator. */
const EXPRESSIONS = /(?=, with expressions \w+$)/;
const TTL = /(?<=^running)\(ttl (\w+)\)|(?<=^keep first) for (\d+ ms)|(?<=^top)\(ttl (\d+ ms)\)/;

/** A signature of any other form, such as a kernel's, is all basis, and so has to stay as it is. */
export function contentsOf(signature: string): Contents {
  const [own, expressions = ''] = signature.split(EXPRESSIONS);
  const contents = contentsOfOwn(own);
  return { ...contents, basis: contents.basis + expressions };
}

/** Whether it is a top-N without a window, and over which kind of input. */
export function rankingOf({ basis }: Contents): 'appends' | 'changes' | undefined {
  const kind = /^top \d+ (?:after \d+ )?(so far|of changes)/.exec(basis)?.[1];
  return kind === undefined ? undefined : kind === 'so far' ? 'appends' : 'changes';
}

function contentsOfOwn(signature: string): Contents {
  const found: Partial<Record<string, string>> | undefined = GRAMMARS.map(
    (grammar) => grammar.exec(signature)?.groups,
  ).find(Boolean);
  const aggregates = readWhole(found?.aggregates, readAggregate);
  const [left, right, state] = [found?.left, found?.right, found?.state].map((text) =>
    readWhole(text, readField),
  );
  if (!found?.basis || !aggregates || !left || !right || !state)
    return { basis: signature, ttlMs: Infinity, aggregates: [], carried: [[]], state: [] };
  const ttl = TTL.exec(found.basis)?.slice(1).join('');
  return {
    basis: found.basis.replace(TTL, ''),
    ttlMs: ttl === undefined ? Infinity : Number(/^(\d+) ms$/.exec(ttl)?.[1] ?? parseDuration(ttl, 'A TTL')),
    aggregates,
    carried: found.right === undefined ? [left] : [left, right],
    state,
  };
}

/** A value, and the text after it. */
type Read<T> = readonly [T, string] | undefined;
type ReadItem<T> = (name: string, text: string) => Read<T>;

function readWhole<T>(text: string | undefined, readItem: ReadItem<T>): T[] | undefined {
  const list = readList(`${text ?? ''})`, readItem);
  return list?.[1] === '' ? list[0] : undefined;
}

/** `name: …, name: …)`. A name may hold any character, so it ends at the first colon that an item follows. */
function readList<T>(text: string, readItem: ReadItem<T>): Read<T[]> {
  const items: T[] = [];
  let rest = text;
  while (!rest.startsWith(')')) {
    const item = readNamed(items.length > 0 ? rest.slice(', '.length) : rest, readItem);
    if (!item) return undefined;
    items.push(item[0]);
    rest = item[1];
  }
  return [items, rest.slice(1)];
}

function readNamed<T>(text: string, readItem: ReadItem<T>): Read<T> {
  for (const { index } of text.matchAll(/: /g)) {
    const item = readItem(text.slice(0, index), text.slice(index + ': '.length));
    if (item && /^(, |\))/.test(item[1])) return item;
  }
  return undefined;
}

function readField(name: string, text: string): Read<Field> {
  const type = readType(text);
  return type && [{ name, type: type[0] }, type[1]];
}

function readAggregate(name: string, text: string): Read<StoredAggregate> {
  const start = /^(\w+)\(/.exec(text);
  if (!start) return undefined;
  const inside = text.slice(start[0].length);
  const [type, rest] = readType(inside) ?? [undefined, inside];
  const end = /^(?: in (listed )?values_(\d+))?\)( by arrival)?/.exec(rest);
  if (!end) return undefined;
  const set = end[2] ? Number(end[2]) : undefined;
  const aggregate = {
    name,
    function: start[1] as AggregateName,
    type,
    set,
    isListed: Boolean(end[1]),
    isByArrival: Boolean(end[3]),
  };
  return [aggregate, rest.slice(end[0].length)];
}

/** The inverse of `describeType`. */
function readType(text: string): Read<DataType> {
  const [type, rest] = readKind(text) ?? [];
  if (!type || rest === undefined) return undefined;
  return rest.startsWith('?') ? [{ ...type, nullable: true }, rest.slice(1)] : [type, rest];
}

function readKind(text: string): Read<DataType> {
  const start =
    /^(?:boolean|(?:int|float)(?:32|64)|timestamp|string|bytes|(row|array|map)\(|decimal\((\d+), (\d+)\))/.exec(
      text,
    );
  if (!start) return undefined;
  const [whole, nesting, precision, scale] = start;
  const rest = text.slice(whole.length);
  if (precision)
    return [{ kind: 'decimal', precision: Number(precision), scale: Number(scale), nullable: false }, rest];
  if (nesting === 'row') {
    const fields = readList(rest, readField);
    return fields && [{ kind: 'row', fields: fields[0], nullable: false }, fields[1]];
  }
  if (nesting !== 'array' && nesting !== 'map') return [plain(whole as PlainKind), rest];
  const element = readType(rest);
  return element && [collection(nesting, element[0]), element[1].slice(1)];
}
