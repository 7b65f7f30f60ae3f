import { inspect } from 'node:util';
import { describeType, withNullable } from '../data/types.js';
import type { Fault } from '../scalars/faults.js';
import { decimalText } from '../scalars/numerals.js';
import type { CallExpr, Expr, LiteralExpr } from './tree.js';

const PREFIX = 6;
const ATOM = 7;

/** Each operator's symbol, and how tightly it binds. */
const INFIX: Partial<Record<string, readonly [string, number]>> = {
  or: ['or', 1],
  and: ['and', 2],
  equal: ['=', 3],
  notEqual: ['<>', 3],
  less: ['<', 3],
  lessOrEqual: ['<=', 3],
  greater: ['>', 3],
  greaterOrEqual: ['>=', 3],
  add: ['+', 4],
  subtract: ['-', 4],
  multiply: ['*', 5],
  divide: ['/', 5],
  modulo: ['%', 5],
};

/** Calls that the engine has inserted. They are shown as their first argument, which is what the user wrote. */
const UNWRITTEN = new Set(['promote', 'assertNotNull', 'finishSum', 'finishAverage', 'corrected']);

/** Functions that are shown as the one that they refine. Operators' signatures hold that text, so it must stay. */
const SHOWN_AS: Partial<Record<string, string>> = {
  parseDate: 'cast',
  tryParseDate: 'tryCast',
  parseDateBy: 'toTimestamp',
  readTime: 'cast',
  tryReadTime: 'tryCast',
};

/** The expression as people read it, such as `price * 2 > 100`. */
export function describeExpr(expr: Expr): string {
  return describeWithin(expr, 0);
}

/** Why a row failed, in the same words on both backends. */
export function describeFault(fault: Fault, call: CallExpr): string {
  return `${fault.text} in ${describeExpr(call)}`;
}

function describeWithin(expr: Expr, least: number): string {
  if (expr.op === 'literal') return describeLiteral(expr);
  if (expr.op !== 'call') return expr.name;
  if (UNWRITTEN.has(expr.name)) return describeWithin(expr.args[0], least);
  const [text, binding] = describeCall(expr);
  return binding < least ? `(${text})` : text;
}

function describeCall(call: CallExpr): [string, number] {
  const { args, type } = call;
  const name = SHOWN_AS[call.name] ?? call.name;
  const infix = args.length === 2 ? INFIX[name] : undefined;
  if (infix) {
    const [symbol, binding] = infix;
    return [`${describeWithin(args[0], binding)} ${symbol} ${describeWithin(args[1], binding + 1)}`, binding];
  }
  if (name === 'negate' && args.length === 1) return [`-${describeWithin(args[0], ATOM)}`, PREFIX];
  if (name === 'cast' || name === 'tryCast')
    return [`${name}(${describeExpr(args[0])} as ${describeType(withNullable(type, false))})`, ATOM];
  return [`${name}(${args.map(describeExpr).join(', ')})`, ATOM];
}

function describeLiteral({ value, type }: LiteralExpr): string {
  if (value instanceof Uint8Array) return `x'${Buffer.from(value).toString('hex')}'`;
  if (typeof value === 'string') return `'${value.replaceAll("'", "''")}'`;
  if (typeof value === 'number' && type.kind === 'timestamp') return new Date(value).toISOString();
  if (typeof value === 'number' && type.kind === 'float32') return describeFloat32(value);
  if (typeof value === 'bigint' && type.kind === 'decimal') return decimalText(value, type.scale);
  return typeof value === 'object' ? inspect(value, { breakLength: Infinity }) : String(value);
}

/** 0.1, and not 0.10000000149011612. */
function describeFloat32(value: number): string {
  const rounded = Number(value.toPrecision(7));
  return String(Math.fround(rounded) === value ? rounded : Number(value.toPrecision(9)));
}
