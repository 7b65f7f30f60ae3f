import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { PackedValues } from '../../data/records.js';
import type { RowType } from '../../data/types.js';
import { isCsv } from '../../formats/csv/csv.js';
import type { Codec } from '../../formats/format.js';
import { isParquet } from '../../formats/parquet/parquet.js';
import { isRaw } from '../../formats/text/raw.js';
import { writing } from './file-error.js';
import { fileFramingOf } from './framing.js';
import { openLineWriter } from './line-writer.js';

export interface FolderFormat {
  readonly codec: Codec;
  readonly rowType: RowType;
}

export type AddRows = (folder: string, values: PackedValues) => Promise<void>;

/** How one writer adds rows to folders. The names of its files begin with `stem`. */
export function partFiles(stem: string, { codec, rowType }: FolderFormat): AddRows {
  if (isParquet(codec)) {
    let count = 0;
    // A Parquet file cannot be added to, and must not be seen half written.
    return async (folder, values) => {
      const name = `${stem}-${count++}.parquet`;
      const [path, draft] = [join(folder, name), join(folder, `.${name}.partial`)];
      await writing(path, writeFile(draft, await codec.fileOf(rowType, values)));
      await writing(path, rename(draft, path));
    };
  }
  const framing = fileFramingOf(codec, rowType);
  return async (folder, values) => {
    const writer = await openLineWriter(join(folder, `${stem}.${extensionOf(codec)}`), 'append', framing);
    await writer.write(values).finally(() => writer.close());
  };
}

function extensionOf(codec: Codec): string {
  if (isCsv(codec)) return codec.settings.delimiter === '\t' ? 'tsv' : 'csv';
  if (isRaw(codec)) return 'txt';
  return codec.isText ? 'json' : 'avro';
}
