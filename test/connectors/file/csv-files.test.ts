import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fileFramingOf, inFile } from '../../../src/connectors/file/framing.js';
import { openLineWriter } from '../../../src/connectors/file/line-writer.js';
import { packValues } from '../../../src/data/records.js';
import { t } from '../../../src/data/schema.js';
import { csv, tsv } from '../../../src/formats/csv/csv.js';
import { encode } from '../../formats/support.js';
import { anyRow, anyRowType, flattenRow } from '../../support/arbitraries.js';
import { scratchPath } from './scratch.js';
import { readRows, rowsOf } from './support.js';

const Order = t.row({ order_id: t.int32, city: t.string.nullable(), total: t.float64 });
const CLEAN = 'order_id,city,total\n1,Köln €,1200.5\n2,,3\n';
const ROWS = [
  [1, 'Köln €', 1200.5],
  [2, null, 3],
];

describe('the same rows', () => {
  test.each([
    ['the clean file', CLEAN],
    ['a byte-order mark, and no last line end', `\uFEFF${CLEAN.trim()}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['UTF-16 with tabs', Buffer.from(`\uFEFF${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
    ['blank rows', `\n,,\n${CLEAN.replaceAll('\n', '\n \n,,\n')}`],
    ['a rule under the header', CLEAN.replace('\n', '\n-,,---\n')],
    ['a title', `Orders by city,,\nExported 3 March; city of "Köln"\n\n${CLEAN}`],
    ['a sep= line', `sep=~\n${CLEAN.replaceAll(',', '~')}`],
    ['semicolons and decimal commas', 'order_id;city;total\n1;Köln €;1.200,5\n2;;3\n'],
    ['other headings, in another order', 'Note,TOTAL, Order ID ,City\nx,1200.5,1,Köln €\n,3,2,\n'],
    ['padding', 'order_id, city, total\n1 , "Köln €" , 1200.5\n2, , 3\n'],
    ['quotes everywhere', '"order_id","city","total"\n"1","Köln €","$1,200.50"\n"","",""\n"2","","3"\n'],
    ['a delimiter after each row', 'order_id,city,total\n1,Köln €,1200.5,\n2,,3,\n'],
    ['two files joined', CLEAN.replace('\n2', '\n\uFEFForder_id,city,total\n2')],
  ])('from %s', async (_, content) => {
    for (const groupBytes of [3, 1000])
      expect(await rowsOf(content, csv(Order), { groupBytes })).toEqual(ROWS);
  });

  test('from Windows-1252, once it is named', async () => {
    const content = Buffer.from(CLEAN.replace('€', '\x80'), 'latin1');
    expect((await rowsOf(content, csv(Order)))[0]).toMatch(
      /^line 2: field "city" is not UTF-8.*windows-1252/,
    );
    expect(await rowsOf(content, csv(Order, { encoding: 'windows-1252' }))).toEqual(ROWS);
  });

  test.each([
    [{ header: false }, CLEAN.replace(/.*\n/, '')],
    [{ header: 'auto' }, CLEAN.replace(/.*\n/, '')],
    [{ header: 'auto' }, `Orders,,\n${CLEAN}`],
    [{ header: 'skip' }, CLEAN.replace(/.*/, 'a,b,c')],
    [{ headings: { total: 'Betrag (€)' } }, CLEAN.replace('total', 'Betrag (€)')],
    [{ nullText: 'NA', comments: '#' }, `${CLEAN.replace(',,', ',NA,')}# "the end`],
  ])('with %j', async (options, content) => {
    expect(await rowsOf(content, csv(Order, options as never))).toEqual(ROWS);
  });
});

test('an edge list', async () => {
  const Edge = t.row({ source: t.int64, target: t.int64, weight: t.float64.nullable() });
  const format = csv(Edge, { header: false, delimiter: 'whitespace', comments: '#%', allowMissing: true });
  expect(await rowsOf('% a\n# b\n1 2\n 2\t 3  0.125 \n\n4\n1 2 3 4\n', format)).toEqual([
    [1n, 2n, null],
    [2n, 3n, 0.125],
    'line 6: field "target" has no value, but is not nullable',
    expect.stringMatching(/^line 7: it has 4 cells, but the row has 3 fields/),
  ]);
});

test.each([
  [
    'order_id,town,total\n',
    /line 1 has no column "city", only "order_id", "town", "total".*headings.*allowMissing/,
  ],
  ['1,Bonn,2\n', /has no column "order_id".*\{ header: false \}/],
  ['order_id,City,CITY,total\n', /does not show which column is "city"/],
  [`1,Bonn,2\n${CLEAN}`, /line 1 looks like data, but is above the header on line 2/],
  [
    `${CLEAN}3,"${`${'x'.repeat(1023)}\n`.repeat(17 << 10)}`,
    /line 4 of .* is longer than 16 MiB. Look for a quote/,
  ],
])('refuses file %#', async (content, message) => {
  await expect(rowsOf(content, csv(Order), { groupBytes: 16 << 20 })).rejects.toThrow(message);
});

test('a record has a limit on its cells', async () => {
  const wide = ','.repeat(70_000);
  const rows = await rowsOf(`order_id,city,total\n1${wide}\n"1"""${wide}\n2, "a""b" ,3`, csv(Order));
  expect(rows).toEqual([
    ...[2, 3].map((line) => `line ${line}: it has more than 65536 cells`),
    [2, 'a"b', 3],
  ]);
});

test('a sensitive file is not quoted', async () => {
  await expect(rowsOf('1,Bonn,2\n', csv(Order), { isSensitive: true })).rejects.toThrow(
    /no column "order_id". Give/,
  );
});

test('a bad record costs its own line, and lines are counted through quotes', async () => {
  const content =
    'order_id,city,total\n1,"a\r\nb",1\n2,"open,2\n3,"c""d",3\n4,5" nail,4\n5,x\n6,x,1,200\n7,"open,7\n8,e,8';
  expect(await rowsOf(content, csv(Order))).toEqual([
    [1, 'a\r\nb', 1],
    expect.stringMatching(/^line 4: a quote that opens a cell is never closed/),
    [3, 'c"d', 3],
    [4, '5" nail', 4],
    expect.stringMatching(/^line 7: it has 2 cells, but the header has 3/),
    expect.stringMatching(/^line 8: it has 4 cells/),
    expect.stringMatching(/^line 9: a quote/),
    [8, 'e', 8],
  ]);
});

const TRICKY = ['a', '"', ',', ';', '\t', '\n', '\r', ' ', 'à', "'", '=', '0', '\\', 'N', '-', '#', '\uFEFF'];
const trickyText = fc.string({ unit: fc.constantFrom(...TRICKY), maxLength: 4 });

test('cells are those that csv-stringify wrote, wherever the reads end', async () => {
  const format = csv(t.row({ n: t.int32, a: t.string, b: t.string }), {
    trim: false,
    spreadsheetSafe: false,
  });
  const options = fc.record({
    delimiter: fc.constantFrom(',', ';', '\t'),
    record_delimiter: fc.constantFrom('\n', '\r\n'),
    quoted: fc.boolean(),
  });
  const rows = fc.array(fc.tuple(fc.nat(), trickyText, trickyText).filter((row) => !row.includes('\\N')));
  await fc.assert(
    fc.asyncProperty(rows, options, fc.integer({ min: 1, max: 50 }), async (rows, options, groupBytes) => {
      const content = stringify([['n', 'a', 'b'], ...rows], { ...options, quoted_match: /[\r\n]/ });
      expect(await rowsOf(content, format, { groupBytes })).toEqual(rows);
    }),
    { seed: 1, numRuns: 60 },
  );
});

async function written({ codec, rowType }, rows: object[]) {
  const path = scratchPath('output');
  const writer = await openLineWriter(path, 'replace', fileFramingOf(inFile(codec)!, rowType));
  const { records, failures } = encode(inFile(codec)!, rowType, rows as never);
  expect(failures).toEqual([]);
  await writer.write(packValues(records));
  await writer.close();
  return path;
}

describe('what is written', () => {
  test('stays text in a spreadsheet, while numbers stay numbers', async () => {
    const guarded = [
      '=1+1',
      '+1',
      '-1',
      '@A1',
      '\t=1',
      ' =1',
      '007',
      '4111111111111111',
      '1.10',
      '1E5',
      '3/4',
      'SEPT2',
      "'=1",
    ];
    const plain = ['123', 'a=b', "'tis", '2026-03-01', 'user7', 'é'];
    const format = csv(t.row({ '=text': t.string, n: t.int32 }));
    const texts = [...guarded, ...plain];
    const path = await written(
      format,
      texts.map((text) => ({ '=text': text, n: -1 })),
    );
    expect(parse(readFileSync(path))).toEqual([
      ["'=text", 'n'],
      ...guarded.map((text) => [`'${text}`, '-1']),
      ...plain.map((text) => [text, '-1']),
    ]);
    expect(await readRows(path, format)).toEqual(texts.map((text) => [text, -1]));
  });

  test.each([
    {},
    { header: false },
    { nullText: 'N' },
    { nullText: '-', spreadsheetSafe: false },
    { escape: '\\', comments: '#' },
    { delimiter: 'whitespace' },
    { quote: "'", bom: true },
  ])('reads back as the same text with %j', async (options) => {
    const format = csv(t.row({ a: t.string.nullable(), N: t.string.nullable() }), options);
    const cell = fc.option(trickyText, { freq: 3 });
    const rows = [
      ['a', 'N'],
      ['sep=;', null],
      ...fc.sample(fc.tuple(cell, cell), { seed: 1, numRuns: 1000 }),
    ].reverse();
    const path = await written(
      format,
      rows.map(([a, N]) => ({ a, N })),
    );
    expect(await readRows(path, format)).toEqual(rows);
  });

  test('reads back as the same values of every type', async () => {
    const cases = anyRowType(undefined, 0).chain((rowType) =>
      fc.tuple(fc.constant(rowType), fc.array(anyRow(rowType))),
    );

    await fc.assert(
      fc.asyncProperty(
        cases,
        fc.constantFrom(csv(), tsv(), csv({ delimiter: ';', decimalMark: ',' })),
        async ([rowType, rows], { codec }) => {
          const path = await written({ codec, rowType }, rows);
          expect(await readRows(path, { codec, rowType })).toEqual(
            rows.map((row) => flattenRow(rowType, row)),
          );
        },
      ),
      { seed: 1, numRuns: 150 },
    );
  });
});
