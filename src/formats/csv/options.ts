import { GStreamError } from '../../data/errors.js';
import type { ScalarType } from '../../data/types.js';
import type { ByteWriter } from '../../scalars/text/byte-writer.js';
import { EPOCH_UNITS, type EpochUnit } from '../read-rules.js';
import { encodingNamed } from '../text/encoding.js';

export type DecimalMark = '.' | ',';
export type DateOrder = 'dmy' | 'mdy' | 'ymd';
export type Epoch = EpochUnit | 'excel';

export interface CsvOptions {
  /** One character, or `'whitespace'` for runs of spaces and tabs. Default: what a file uses, else a comma. */
  readonly delimiter?: string;
  /**
   * Whether a file has a row of headings. Without one, or with `'skip'`, columns go by position. `'auto'` reads
   * one if it is there, and writes none. Default: true.
   */
  readonly header?: boolean | 'skip' | 'auto';
  /** The heading of each field whose name differs from it by more than case, spaces and punctuation. */
  readonly headings?: Readonly<Record<string, string>>;
  /** Whether nullable fields may be absent from the header, or from the end of a row. Default: false. */
  readonly allowMissing?: boolean;
  /** A line that begins with any of these characters is skipped. */
  readonly comments?: string;
  /** Default: `"`. With false, quotes mean nothing. */
  readonly quote?: string | false;
  /** Inside quotes, makes the next character plain. Default: a quote is doubled. */
  readonly escape?: string;
  /** What stands for null. Default: an empty cell. */
  readonly nullText?: string;
  /** Between the elements of an array or the fields of a nested row. Default: `;`. */
  readonly elementDelimiter?: string;
  /** Settles how `1,234` and `1.234` are read. */
  readonly decimalMark?: DecimalMark;
  /** Settles how `01/02/2026` is read. */
  readonly dateOrder?: DateOrder;
  /** Settles how a time that is a bare number is read. */
  readonly epoch?: Epoch;
  /** Whether spaces around a file's unquoted strings are dropped. Default: true. */
  readonly trim?: boolean;
  /** Whether text that a spreadsheet would run or alter has an apostrophe before it in a file. Default: true. */
  readonly spreadsheetSafe?: boolean;
  /** Whether a file is written with a byte-order mark, by which Excel knows UTF-8. Default: false. */
  readonly bom?: boolean;
  /** Of a file that is read, such as `windows-1252`. Default: UTF-8, or UTF-16 where the file shows that. */
  readonly encoding?: string;
}

export type OptionName = keyof CsvOptions;

/** The options, and what depends on where and in which language they were given. */
export interface CsvSettings extends CsvOptions {
  /** People and spreadsheets write files; programs write topics. */
  readonly isFile?: boolean;
  /** Whether an empty cell is an empty string even where the field is nullable. */
  readonly keepsEmptyStrings?: boolean;
  /** Flink's `ignore-parse-errors`: a nullable field whose cell cannot be read is null. */
  readonly nullsBadFields?: boolean;
  readonly timePrinterOf?: (type: ScalarType) => (out: ByteWriter, timeMs: number) => void;
  /** An option as the user would write it. */
  readonly describeOption: (name: OptionName, value: string | boolean) => string;
}

const WHITESPACE = 'whitespace';
export const NO_BYTE = -1;
/** Null in any file, unquoted. It is written where an empty cell would be lost. */
export const NULL_MARK = Buffer.from('\\N');

type Rule = readonly [isValid: (value: unknown) => boolean, wanted: string];

const matching = (pattern: RegExp, wanted: string): Rule => [
  (value) => typeof value === 'string' && pattern.test(value),
  wanted,
];
const oneOf = (...values: unknown[]): Rule => [
  (value) => values.includes(value),
  values.map((value) => JSON.stringify(value)).join(' or '),
];
const CHARACTER = matching(
  /^(?![\r\n\w])\p{ASCII}$/u,
  'one ASCII character that is no letter, digit or line break',
);
const orCharacter = (other: unknown): Rule => [
  (value) => value === other || CHARACTER[0](value),
  `${JSON.stringify(other)}, or ${CHARACTER[1]}`,
];
const SWITCH = oneOf(true, false);

const RULES: Readonly<Record<OptionName, Rule>> = {
  delimiter: orCharacter(WHITESPACE),
  header: oneOf(true, false, 'skip', 'auto'),
  headings: [
    (value) =>
      value instanceof Object && Object.values(value).every((heading) => typeof heading === 'string'),
    'an object from field names to headings',
  ],
  allowMissing: SWITCH,
  comments: matching(/^[!-~]*$/, 'a string of ASCII characters'),
  quote: orCharacter(false),
  escape: CHARACTER,
  nullText: matching(/^[^\r\n]*$/, 'a string on one line'),
  elementDelimiter: matching(/^.+$/, 'a string that is not empty'),
  decimalMark: oneOf('.', ','),
  dateOrder: oneOf('dmy', 'mdy', 'ymd'),
  epoch: oneOf(...EPOCH_UNITS, 'excel'),
  trim: SWITCH,
  spreadsheetSafe: SWITCH,
  bom: SWITCH,
  encoding: matching(/^.+$/, 'the name of a text encoding'),
};

export const OPTION_NAMES = Object.keys(RULES) as OptionName[];

export function checkSettings(settings: CsvSettings): void {
  const refuseOption = (name: OptionName, problem: string): never => {
    const given = settings.describeOption(name, settings[name] as string);
    throw new GStreamError('INVALID_JOB', `The CSV option ${given} ${problem}.`);
  };
  for (const name of OPTION_NAMES) {
    const [isValid, wanted] = RULES[name];
    if (settings[name] !== undefined && !isValid(settings[name])) refuseOption(name, `must be ${wanted}`);
  }
  const { delimiter = ',', quote = '"', nullText = '', encoding } = settings;
  if (delimiter === quote)
    refuseOption(settings.quote ? 'quote' : 'delimiter', 'makes the quote the delimiter');
  if (nullText.includes(delimiter)) refuseOption('nullText', 'holds the delimiter');
  if (encoding !== undefined) encodingNamed(encoding);
}

/** The bytes that give a record its structure. Each may be `NO_BYTE`; for the delimiter, that means whitespace. */
export interface Syntax {
  readonly delimiter: number;
  readonly quote: number;
  readonly escape: number;
}

export function syntaxOf({ delimiter = ',', quote = '"', escape }: CsvOptions): Syntax {
  return {
    delimiter: delimiter === WHITESPACE ? NO_BYTE : delimiter.charCodeAt(0),
    quote: quote === false ? NO_BYTE : quote.charCodeAt(0),
    escape: escape === undefined || escape === quote ? NO_BYTE : escape.charCodeAt(0),
  };
}
