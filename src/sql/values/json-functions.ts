import { isCollection, plain, type Value as HostValue } from '../../data/types.js';
import { call, cast, customCall } from '../../expressions/call.js';
import { onValues } from '../../expressions/js/on-values.js';
import { literal, type Expr } from '../../expressions/tree.js';
import { onlyIf } from '../../operators/aggregate/folds.js';
import { jsonFloat, jsonObject, jsonString } from '../../scalars/json-document.js';
import { decimalText } from '../../scalars/numerals.js';
import { invalidJob } from '../../topology/invalid-job.js';
import { fail } from '../sql-error.js';
import type { Expression } from '../syntax/ast.js';
import { joinBalanced } from '../syntax/limits.js';
import { convert } from './conversions.js';
import { writtenTime } from './fine-times.js';
import {
  mismatch,
  native,
  stringOf,
  taking,
  type FunctionTable,
  type Invocation,
  type SqlFunction,
} from './function.js';
import { isInterval, isTime, type SqlType } from './types.js';
import { exprOf, FALSE, fieldsOf, isPresent, scalar, text, type Value } from './value.js';

const STRING = plain('string');
const EMPTY_OR_ERROR = ['ON EMPTY', 'ON ERROR'];
/** Their results are nested as they are, and not as strings. */
const GIVING_JSON = ['JSON_OBJECT', 'JSON_ARRAY', 'JSON'];

/** For each function, its clauses and the words that each may have. The first is the default. */
export const JSON_CLAUSES: Readonly<Partial<Record<string, Partial<Record<string, readonly string[]>>>>> = {
  JSON_VALUE: Object.fromEntries(EMPTY_OR_ERROR.map((name) => [name, ['NULL', 'ERROR', 'DEFAULT']])),
  JSON_EXISTS: { 'ON ERROR': ['FALSE', 'TRUE', 'UNKNOWN', 'ERROR'] },
  JSON_QUERY: {
    'ARRAY WRAPPER': ['WITHOUT', 'CONDITIONAL', 'UNCONDITIONAL'],
    ...Object.fromEntries(
      EMPTY_OR_ERROR.map((name) => [name, ['NULL', 'EMPTY ARRAY', 'EMPTY OBJECT', 'ERROR']]),
    ),
  },
  JSON_OBJECT: { 'ON NULL': ['NULL', 'ABSENT'] },
  JSON_ARRAY: { 'ON NULL': ['ABSENT', 'NULL'] },
  JSON_OBJECTAGG: { 'ON NULL': ['NULL', 'ABSENT'] },
  JSON_ARRAYAGG: { 'ON NULL': ['ABSENT', 'NULL'] },
};

function wordsOf({ name, clauses }: Invocation, clause: string): string {
  return clauses.get(clause)?.words ?? (JSON_CLAUSES[name]?.[clause] as string[])[0];
}

function concat(...parts: Expr[]): Expr {
  return joinBalanced(parts, (left, right) => call('concat', left, right));
}

function enclosed(open: string, items: readonly Expr[], close: string): Expr {
  if (items.length === 0) return text(open + close);
  return concat(text(open), call('concatWs', text(','), ...items), text(close));
}

/** Members whose value is null are left out. As in Flink, keys are sorted, and the last of repeated ones wins. */
function objectOf(members: ReadonlyMap<string, Expr>): Expr {
  const items = [...members.keys()]
    .sort()
    .map((key) => concat(text(`${jsonString(key)}:`), members.get(key) as Expr));
  return enclosed('{', items, '}');
}

function orJsonNull(json: Expr): Expr {
  return json.type.nullable ? call('coalesce', json, text('null')) : json;
}

/** The value as JSON, or null if it is null. */
function jsonOf(value: Value): Expr {
  const { type } = value;
  if (type.kind === 'row') {
    const object = objectOf(
      new Map(fieldsOf(value).map((field) => [field.name, orJsonNull(jsonOf(field.value))])),
    );
    return type.nullable ? onlyIf(isPresent(value), object) : object;
  }
  if (isInterval(type))
    throw invalidJob('An INTERVAL cannot be written as JSON. Use TIMESTAMPDIFF for a number.');
  const expr = exprOf(value);
  if (type.flavor === 'DATE') return call('jsonString', exprOf(convert(value, STRING, undefined)));
  if (isTime(type)) return call('jsonString', writtenTime(value, 'T'));
  if (type.kind === 'string') return call('jsonString', expr);
  if (type.kind === 'boolean') return call('lower', cast(expr, STRING));
  if (type.kind === 'float32' || type.kind === 'float64')
    return call('jsonFloat', cast(expr, plain('float64')));
  if (!isCollection(type) && type.kind !== 'bytes') return cast(expr, STRING);
  const signature = { args: [expr], type: plain('string', type.nullable) };
  return customCall(
    'JSON_STRING',
    signature,
    onValues<[HostValue]>(signature, { js: ([it]) => printed(type, it) }),
  );
}

/** The same on the host, for what is inside arrays and maps. */
function printed(type: SqlType, value: HostValue): string {
  if (value === null) return 'null';
  if (isTime(type)) {
    const iso = typeof value === 'string' ? value.replace(' ', 'T') : new Date(value as number).toISOString();
    const time = type.flavor === 'DATE' ? iso.split('T')[0] : iso.replace(/\.?0*Z?$/, '');
    return `"${time}${type.flavor === 'TIMESTAMP_LTZ' ? 'Z' : ''}"`;
  }
  switch (type.kind) {
    case 'array':
      return `[${(value as HostValue[]).map((element) => printed(type.element, element)).join()}]`;
    case 'map':
      return jsonObject(
        new Map(Array.from(value as Map<string, HostValue>, ([key, it]) => [key, printed(type.element, it)])),
      );
    case 'row':
      return jsonObject(
        new Map(
          type.fields.map((field, at) => [field.name, printed(field.type, (value as HostValue[])[at])]),
        ),
      );
    case 'string':
      return jsonString(value as string);
    case 'bytes':
      return `"${Buffer.from(value as Uint8Array).toString('base64')}"`;
    case 'decimal':
      return decimalText(value as bigint, type.scale);
    case 'float32':
    case 'float64':
      return jsonFloat(value as number);
    default:
      return (value as boolean | number | bigint).toString();
  }
}

function givesJson(written: Expression): boolean {
  return written.kind === 'call' && GIVING_JSON.includes(written.name) && !written.user;
}

/** An argument as JSON. It is null only if it is to be left out. */
function itemOf(invocation: Invocation, index: number): Expr {
  const value = invocation.args[index];
  const json = givesJson(invocation.written.args[index]) ? exprOf(value) : jsonOf(value);
  return wordsOf(invocation, 'ON NULL') === 'NULL' ? orJsonNull(json) : json;
}

function atPath(engineName: string, invocation: Invocation, clauses: readonly string[]): Value {
  const words = clauses.map((clause) => text(wordsOf(invocation, clause)));
  if (invocation.args[0].type.kind !== 'string' || stringOf(invocation.args[1]) === undefined)
    throw mismatch(invocation, 'a string, and a path that is a literal');
  return scalar(call(engineName, ...invocation.args.map(exprOf), ...words));
}

const jsonValue: SqlFunction = (invocation) => {
  const { args, zone, returning = STRING, clauses } = invocation;
  if (!['string', 'boolean', 'int32', 'float64'].includes(returning.kind))
    throw mismatch(invocation, 'RETURNING STRING, BOOLEAN, INT or DOUBLE');
  // Whatever goes wrong counts as empty in lax mode, and as an error in strict mode.
  const applying = /^\s*lax\s/i.test(stringOf(args[1]) ?? '') ? 'ON EMPTY' : 'ON ERROR';
  const { words, value: fallback } = clauses.get(applying) ?? {};
  const isStrict = words === 'ERROR';
  const found = convert(
    atPath('jsonValue', invocation, isStrict ? [applying] : []),
    returning,
    zone,
    !isStrict,
  );
  if (!fallback) return found;
  // A null document does not get the default.
  const orDefault = call('coalesce', exprOf(found), exprOf(convert(fallback, returning, zone)));
  return scalar(call('if', isPresent(args[0]), orDefault, exprOf(found)));
};

const jsonQuery: SqlFunction = (invocation) => {
  const { returning = STRING } = invocation;
  const isArray = returning.kind === 'array' && returning.element.kind === 'string';
  if (!isArray && returning.kind !== 'string')
    throw mismatch(invocation, 'RETURNING STRING or ARRAY<STRING>');
  if (isArray && EMPTY_OR_ERROR.some((clause) => wordsOf(invocation, clause) === 'EMPTY OBJECT'))
    throw invalidJob('JSON_QUERY cannot give an EMPTY OBJECT as an ARRAY<STRING>.');
  return atPath(isArray ? 'jsonElements' : 'jsonQuery', invocation, ['ARRAY WRAPPER', ...EMPTY_OR_ERROR]);
};

export const JSON_FUNCTIONS: FunctionTable = {
  JSON_VALUE: taking(2, 2, jsonValue),
  JSON_QUERY: taking(2, 2, jsonQuery),
  JSON_EXISTS: taking(2, 2, (invocation) => atPath('jsonExists', invocation, ['ON ERROR'])),
  'IS JSON': (invocation) => {
    if (invocation.args[0].type.kind !== 'string')
      throw mismatch({ ...invocation, args: invocation.args.slice(0, 1) }, 'a string');
    return scalar(call('coalesce', call('isJson', ...invocation.args.map(exprOf)), FALSE));
  },
  JSON_QUOTE: native('jsonQuote'),
  JSON_UNQUOTE: native('jsonUnquote'),
  JSON_STRING: taking(1, 1, ({ args }) => scalar(jsonOf(args[0]))),
  JSON: taking(1, 1, (invocation) => {
    const normalized = exprOf(native('normalizeJson')(invocation));
    const isBlank = call('equal', call('trim', exprOf(invocation.args[0])), text(''));
    return scalar(call('if', isBlank, literal(null, plain('string', true)), normalized));
  }),
  JSON_ARRAY: (invocation) =>
    scalar(
      enclosed(
        '[',
        invocation.args.map((_, at) => itemOf(invocation, at)),
        ']',
      ),
    ),
  // See `withJsonAggregate`.
  JSON_ARRAYAGG: taking(1, 1, (invocation) => scalar(itemOf(invocation, 0))),
  JSON_OBJECTAGG: taking(2, 2, (invocation) => {
    const [key] = invocation.args;
    if (key.type.kind !== 'string') throw mismatch(invocation, 'a STRING and its VALUE');
    return scalar(
      concat(call('jsonString', call('assertNotNull', exprOf(key))), text(':'), itemOf(invocation, 1)),
    );
  }),
  'JSON_ARRAYAGG RESULT': ({ args }) => scalar(enclosed('[', args.map(exprOf), ']')),
  'JSON_OBJECTAGG RESULT': ({ args }) => scalar(call('normalizeJson', enclosed('{', args.map(exprOf), '}'))),
  JSON_OBJECT: (invocation) => {
    const { args, written } = invocation;
    if (args.length % 2 === 1)
      fail(written, "Write JSON_OBJECT('key' VALUE x, …), with a value for each key.");
    const members = new Map<string, Expr>();
    for (let at = 0; at < args.length; at += 2) {
      const key =
        stringOf(args[at]) ??
        fail(
          written.args[at],
          'A key of JSON_OBJECT must be a string literal. For other keys, use JSON_STRING(MAP[key, value]).',
        );
      members.set(key, itemOf(invocation, at + 1));
    }
    return scalar(objectOf(members));
  },
};
