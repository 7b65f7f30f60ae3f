import type { DataType, RowType, Value } from '../../src/data/types.js';
import type { Random } from '../support/random.js';
import { fieldOf, type NestedRow } from '../support/arbitraries.js';

const STRAY_VALUES = [
  'null',
  'true',
  '-0.5E+3',
  '"}"',
  '"\\ud800"',
  '[]',
  '{}',
  '[1,{"a":[{}],"b":"]"},false]',
  '{"a":1,"b":{"c":"x"}}',
];

/** Writes rows as JSON in any of the ordinary ways, independently of the product's encoder. */
export class JsonStylist {
  constructor(private readonly random: Random) {}

  record(rowType: RowType, row: NestedRow): string {
    return this.spaced(this.object(rowType, row));
  }

  private object(rowType: RowType, row: Value | NestedRow): string {
    const members: string[] = [];
    for (const [index, { name, type }] of rowType.fields.entries()) {
      const value = fieldOf(rowType, row, index);
      if (value === null && this.random(2) === 0) continue;
      const at = this.random(members.length + 1);
      members.splice(at, 0, this.member(name, this.value(type, value)));
      // An earlier duplicate, which must lose.
      if (this.random(8) === 0)
        members.splice(this.random(at + 1), 0, this.member(name, this.pick(STRAY_VALUES)));
    }
    if (this.random(2) === 0) {
      members.splice(
        this.random(members.length + 1),
        0,
        this.member('an unknown field', this.pick(STRAY_VALUES)),
      );
    }
    return `{${this.spaced(members.join(','))}}`;
  }

  private map(type: DataType, entries: Map<string, Value>): string {
    const members: string[] = [];
    for (const [key, value] of entries) {
      const at = this.random(members.length + 1);
      members.splice(at, 0, this.member(key, this.value(type, value)));
      if (this.random(4) > 0) continue;
      const loser = [...entries.values()][this.random(entries.size)];
      members.splice(this.random(at + 1), 0, this.member(key, this.value(type, loser)));
    }
    return `{${this.spaced(members.join(','))}}`;
  }

  private member(name: string, value: string): string {
    return `${this.spaced(this.string(name))}:${this.spaced(value)}`;
  }

  private value(type: DataType, value: Value | NestedRow): string {
    if (value === null) return 'null';
    switch (type.kind) {
      case 'row':
        return this.object(type, value);
      case 'array':
        return `[${this.spaced((value as Value[]).map((element) => this.spaced(this.value(type.element, element))).join(','))}]`;
      case 'map':
        return this.map(type.element, value as Map<string, Value>);
      case 'boolean':
        return String(value);
      case 'string':
        return this.string(value as string);
      case 'bytes':
        return this.string(Buffer.from(value as Uint8Array).toString('base64'));
      case 'timestamp':
        return this.time(value as number);
      case 'decimal':
        return this.pick([`${value}e-${type.scale}`, decimalText(value as bigint, type.scale)]);
      case 'int32':
      case 'int64':
        return this.pick([
          `${value}`,
          `${value}`,
          `"${value}"`,
          `${value}.00`,
          `${decimalText(BigInt(value as number), 2)}E+2`,
        ]);
      default:
        return this.float(value as number);
    }
  }

  private float(value: number): string {
    if (!Number.isFinite(value)) return `"${value}"`;
    if (Object.is(value, -0)) return '-0.0';
    return this.pick([String(value), value.toPrecision(17), value.toExponential(), value.toExponential(24)]);
  }

  private time(timeMs: number): string {
    const iso = new Date(timeMs).toISOString();
    const offsetMinutes = this.random(24 * 60) - 12 * 60;
    const local = new Date(timeMs + offsetMinutes * 60_000).toISOString();
    const zone =
      (offsetMinutes < 0 ? '-' : '+') +
      new Date(Math.abs(offsetMinutes) * 60_000).toISOString().slice(11, 16);
    const texts = [iso, iso.replace('Z', '999999Z'), iso.replace('T', ' ').slice(0, -1)];
    if (/^(?!0000)\d{4}-/.test(local)) texts.push(local.replace('Z', zone));
    return this.pick([String(timeMs), ...texts.map((text) => this.string(text))]);
  }

  private string(text: string): string {
    if (this.random(3) > 0) return JSON.stringify(text);
    const characters = [...text].map((character) => {
      if (this.random(3) > 0) return JSON.stringify(character).slice(1, -1).replace('/', '\\/');
      const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
      return units.map((unit) => `\\u${this.pick([unit, unit.toUpperCase()])}`).join('');
    });
    return `"${characters.join('')}"`;
  }

  private spaced(text: string): string {
    const spaces = ['', '', '', ' ', '\t', '\r\n '];
    return this.pick(spaces) + text + this.pick(spaces);
  }

  private pick(options: readonly string[]): string {
    return options[this.random(options.length)];
  }
}

export function decimalText(unscaled: bigint, scale: number): string {
  const digits = (unscaled < 0n ? -unscaled : unscaled).toString().padStart(scale + 1, '0');
  const point = digits.length - scale;
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`;
}
