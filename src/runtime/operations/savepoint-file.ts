import { open, rename, rm, type FileHandle } from 'node:fs/promises';
import { GStreamError, messageOf } from '../../data/errors.js';
import type { FiredRange } from '../../operators/core/fired-ranges.js';
import { corrupt, isKind, sealJson, unseal, unsealJson } from '../../state/envelope.js';
import type { SourceStart } from '../cluster/incarnation.js';
import type { JobVersion } from '../evolution/version.js';

/*
 * A savepoint is a sequence of envelopes, each after its length (u32, little-endian):
 *
 *   the header; sections; { entries }, the count of the envelopes between the header and this
 *
 * A section is { operator, floors }, which has its fired ranges, or { operator, input } and then a block.
 * Version 1 differs only for operators on the arrival clock: see `savepoint-migration.ts`.
 */
export interface SavepointHeader extends JobVersion {
  readonly id: string;
  readonly job: string;
  readonly takenAt: string;
  /** Where each source partition goes on from. */
  readonly starts: readonly SourceStart[];
}

export type Saved =
  | { readonly operator: string; readonly firedRanges: readonly FiredRange[] }
  | { readonly operator: string; readonly input: number; readonly block: Uint8Array };

const LENGTH_BYTES = 4;

function withPath<T>(verb: string, path: string, work: Promise<T>): Promise<T> {
  return work.catch((cause: unknown) => {
    throw new GStreamError('FILE_FAILED', `Cannot ${verb} the savepoint ${path}: ${messageOf(cause)}.`, {
      cause,
    });
  });
}

/** The file appears only once all of `sections` is on disk. */
export async function writeSavepoint(
  path: string,
  header: SavepointHeader,
  sections: AsyncIterable<Saved>,
): Promise<void> {
  const draftPath = `${path}.${header.id}.partial`;
  const file = await withPath('write', path, open(draftPath, 'wx', 0o600));
  const append = async (envelope: Uint8Array): Promise<void> => {
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32LE(envelope.length);
    await withPath('write', path, file.appendFile(Buffer.concat([length, envelope])));
  };
  try {
    await append(sealJson('savepoint', header));
    let entries = 0;
    for await (const section of sections) {
      const { operator } = section;
      const envelopes =
        'block' in section
          ? [sealJson('savepoint', { operator, input: section.input }), section.block]
          : [sealJson('savepoint', { operator, floors: section.firedRanges })];
      for (const envelope of envelopes) await append(envelope);
      entries += envelopes.length;
    }
    await append(sealJson('savepoint', { entries }));
    await withPath(
      'write',
      path,
      file.sync().then(() => rename(draftPath, path)),
    );
  } finally {
    await file.close();
    await rm(draftPath, { force: true });
  }
}

export async function readSavepointHeader(path: string): Promise<SavepointHeader> {
  for await (const envelope of readEnvelopes(path))
    return unsealJson('savepoint', envelope, nameOf(path)) as SavepointHeader;
  throw corrupt(nameOf(path), 'it is empty');
}

/** Throws, at the latest after the last section, unless the file is whole. */
export async function* readSavepointSections(path: string): AsyncIterable<Saved> {
  let last: { operator: string; input: number; floors?: FiredRange[]; entries?: number } | undefined;
  let entries = -1;
  for await (const envelope of readEnvelopes(path)) {
    if (last && isKind('block', envelope)) {
      unseal('block', envelope, nameOf(path));
      yield { operator: last.operator, input: last.input, block: envelope };
    } else {
      last = unsealJson('savepoint', envelope, nameOf(path)) as NonNullable<typeof last>;
      if (last.entries === entries) return;
      if (last.floors) yield { operator: last.operator, firedRanges: last.floors };
    }
    entries++;
  }
  throw corrupt(nameOf(path), 'it is cut short');
}

function nameOf(path: string): string {
  return `The savepoint ${path}`;
}

async function* readEnvelopes(path: string): AsyncIterable<Buffer> {
  const file = await withPath('read', path, open(path));
  try {
    const { size } = await file.stat();
    for (let position = 0; position + LENGTH_BYTES <= size;) {
      const length = (await withPath('read', path, readAt(file, position, LENGTH_BYTES))).readUInt32LE();
      position += LENGTH_BYTES + length;
      if (position > size) throw corrupt(nameOf(path), 'it is cut short, or is no savepoint');
      yield await withPath('read', path, readAt(file, position - length, length));
    }
  } finally {
    await file.close();
  }
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  return (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
}
