import { randomUUID } from 'node:crypto';
import { mkdir, readdir, realpath, rm, rmdir } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { GStreamError } from '../../data/errors.js';
import type { PackedRecords } from '../../data/packed-records.js';
import { packValues, valueAt } from '../../data/records.js';
import { fileError, systemCodeOf, writing } from './file-error.js';
import type { LineWriter } from './line-writer.js';
import { partFiles, type AddRows, type FolderFormat } from './part-files.js';
import { DEFAULT_MARK_NAME, foldersOfKey, prefixOf, type Partitioning } from './partition-folders.js';
import { SuccessMarks } from './success-marks.js';

/**
 * Matches the files that a job with a finite input writes. Other jobs and programs use other names, and their files are
 * never removed.
 */
const REPLACED = /^part-0(\.(json|csv|tsv|avro|txt)|-\d+\.parquet)$/;
const APPENDED = /^part-[\da-f-]{36}[.-]/;

interface Listing {
  readonly folder: string;
  readonly names: readonly string[];
}

export interface PartitionedFolder {
  readonly path: string;
  readonly partitioning: Partitioning;
}

/** The names in each innermost folder. */
async function listPartitions({ path, partitioning: { columns } }: PartitionedFolder): Promise<Listing[]> {
  const within = async (folder: string, depth: number): Promise<Listing[]> => {
    const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
      if (systemCodeOf(error) === 'ENOENT') return [];
      throw fileError('write', folder, error);
    });
    if (depth === columns.length) return [{ folder, names: entries.map(({ name }) => name) }];
    const inner = entries.filter((it) => it.isDirectory() && it.name.startsWith(prefixOf(columns[depth])));
    return (await Promise.all(inner.map(({ name }) => within(join(folder, name), depth + 1)))).flat();
  };
  return within(path, 0);
}

/** What an earlier run of a job that ends has left in the folder, and the next one removes. */
export async function replacedFiles(target: PartitionedFolder): Promise<string[]> {
  const markName = target.partitioning.mark?.fileName ?? DEFAULT_MARK_NAME;
  return (await listPartitions(target)).flatMap(({ folder, names }) => {
    const parts = names.filter((name) => REPLACED.test(name));
    // The mark goes first, as it says that the folder is whole.
    const marks = parts.length > 0 && names.includes(markName) ? [markName] : [];
    return [...marks, ...parts].map((name) => join(folder, name));
  });
}

async function clear(target: PartitionedFolder): Promise<void> {
  for (const file of await replacedFiles(target)) {
    await writing(file, rm(file));
    for (let folder = dirname(file); folder !== target.path; folder = dirname(folder)) {
      if ((await writing(folder, readdir(folder))).length > 0) break;
      await writing(folder, rmdir(folder));
    }
  }
}

/** Writes each record to the folder of its key or, with no key, to the top one. No file stays open, as there may be thousands. */
export class PartitionWriter implements LineWriter {
  readonly marks: SuccessMarks | undefined;

  private constructor(
    private readonly target: PartitionedFolder,
    private readonly addRows: AddRows,
  ) {
    const { mark, columns } = target.partitioning;
    this.marks = mark && new SuccessMarks(mark, columns);
  }

  /** Writers that append each have files of their own, so that lanes and pods can share a folder. */
  static async open(
    target: PartitionedFolder,
    mode: 'replace' | 'append',
    format: FolderFormat,
  ): Promise<PartitionWriter> {
    await writing(target.path, mkdir(target.path, { recursive: true }));
    if (mode === 'replace') await clear(target);
    return new PartitionWriter(target, partFiles(`part-${mode === 'replace' ? 0 : randomUUID()}`, format));
  }

  async write(records: PackedRecords): Promise<void> {
    const { path, partitioning } = this.target;
    for (const [key, rows] of rowsByKey(records)) {
      const folder = records.keys ? await makeFolder(path, foldersOfKey(partitioning, key)) : path;
      await this.addRows(folder, packValues(rows.map((row) => valueAt(records, row))));
      this.marks?.owe(folder);
    }
  }

  /** Takes over the folders that other writers have not marked, as those writers may have died. */
  async adoptUnmarked(): Promise<void> {
    const { mark } = this.target.partitioning;
    if (!mark) return;
    for (const { folder, names } of await listPartitions(this.target))
      if (!names.includes(mark.fileName) && names.some((name) => APPENDED.test(name)))
        this.marks?.owe(folder);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}

/** A file system that ignores case would put two values' rows in one folder. */
async function makeFolder(root: string, names: readonly string[]): Promise<string> {
  const folder = join(root, ...names);
  await writing(folder, mkdir(folder, { recursive: true }));
  const found = await writing(folder, realpath(folder));
  const [own, wanted] = [found.split(sep).slice(-names.length), names].map((parts) => join(...parts));
  if (own === wanted || own.normalize().toLowerCase() !== wanted.normalize().toLowerCase()) return folder;
  throw new GStreamError(
    'FILE_FAILED',
    `Cannot write ${folder}: this file system takes it for ${found}, which holds other rows. Write to one that tells upper case from lower.`,
  );
}

function rowsByKey({ count, keys }: PackedRecords): Map<string, number[]> {
  if (!keys) return new Map(count > 0 ? [['', [...Array(count).keys()]]] : []);
  const { bytes, starts, lengths } = keys;
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const groups = new Map<string, number[]>();
  for (let row = 0; row < count; row++) {
    const key = text.toString('utf8', starts[row], starts[row] + lengths[row]);
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return groups;
}
