import type { ColumnType } from '../../data/types.js';
import { rangeCheck, type Exact } from '../../scalars/exact.js';
import { Fault, INVALID_TEXT, OUT_OF_RANGE } from '../../scalars/faults.js';
import * as numerals from '../../scalars/numerals.js';
import { textOf } from '../../scalars/strings.js';
import { parseSqlTime } from '../../scalars/time-parsing.js';
import type { View } from '../../scalars/view.js';
import type { Implementation, Scalar } from '../implementation.js';
import { isFloat, isInteger, scaleOf } from '../type-rules.js';
import { built, computed } from '../variadic.js';
import { bigTo, putConstant } from '../wgsl/syntax.js';
import { timePrinting } from './time-printing.js';

/** How a value becomes a string. Undefined if it cannot. */
export function printing(from: ColumnType): Implementation | undefined {
  if (from.kind === 'timestamp') return timePrinting('yyyy-MM-dd HH:mm:ss.SSS', 'modern');
  if (from.kind === 'boolean') {
    const branch = (text: string): string[] => putConstant(text).map((line) => `  ${line}`);
    return built<[boolean]>({
      js: (out, [value]) => out.ascii(value ? 'TRUE' : 'FALSE'),
      wgsl: ([value]) => [`if (${value}) {`, ...branch('TRUE'), '} else {', ...branch('FALSE'), '}'],
    });
  }
  if (isFloat(from)) {
    return built<[number]>({
      js: (out, [value]) => out.ascii(numerals.javaFloatText(value, from.kind === 'float32')),
    });
  }
  if (!isInteger(from) && from.kind !== 'decimal') return undefined;
  return built<[Exact]>({
    js: (out, [value]) => out.ascii(numerals.decimalText(value, scaleOf(from))),
    wgsl: ([value]) =>
      `put_decimal(${isInteger(from) ? `i128_from_i64(${value})` : value}, ${scaleOf(from)}u);`,
  });
}

function reading(js: (text: string) => Scalar | Fault, wgsl?: (args: string[]) => string): Implementation {
  return computed<[View]>({ mayFail: true, js: ([text]) => js(textOf(text)), wgsl });
}

/** How a string becomes a value. Undefined if it cannot. */
export function parsing(to: ColumnType): Implementation | undefined {
  if (to.kind === 'timestamp') return reading((text) => parseSqlTime(text) ?? INVALID_TEXT);
  if (to.kind === 'boolean') return reading(numerals.parseBoolean, ([text]) => `parse_boolean(${text})`);
  if (isFloat(to)) {
    return reading((text) => {
      const value = numerals.parseDouble(text);
      return value instanceof Fault || to.kind === 'float64' ? value : Math.fround(value);
    });
  }
  if (!isInteger(to) && to.kind !== 'decimal') return undefined;
  const check = rangeCheck(to, OUT_OF_RANGE);
  return reading(
    (text) => {
      const value = isInteger(to) ? numerals.parseInteger(text) : numerals.parseDecimal(text, scaleOf(to));
      return value instanceof Fault ? value : check(value);
    },
    ([text]) => bigTo(`parse_number(${text}, ${scaleOf(to)}, ${isInteger(to)})`, to, OUT_OF_RANGE),
  );
}
