import { GStreamError } from '../data/errors.js';
import { checkOptionNames } from '../data/option-names.js';
import { Type, type RowShape } from '../data/schema.js';
import { describeType, type RowType } from '../data/types.js';

/** Sorts out the arguments of `format(row, options?)` and `format(options?)`. */
export function formatArguments<Options extends object>(
  format: string,
  optionNames: (keyof Options & string) | readonly (keyof Options & string)[],
  first: Type<RowShape> | Options | undefined,
  second: Options | undefined,
): { rowType: RowType | undefined; options: Partial<Options> } {
  const options = (first instanceof Type ? second : first) ?? {};
  const known: string[] = [optionNames].flat();
  checkOptionNames(options, known, `${format}()`, 'To give it fields, wrap them in t.row().');
  if (!(first instanceof Type)) return { rowType: undefined, options };
  const { definition } = first;
  if (definition.kind !== 'row' || definition.nullable) {
    throw new GStreamError(
      'INVALID_JOB',
      `${format}() needs a t.row() that is not nullable, but was given ${describeType(definition)}.`,
    );
  }
  return { rowType: definition, options };
}
