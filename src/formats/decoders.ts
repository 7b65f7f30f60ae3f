import type { Backend } from '../compute/backend.js';
import type { RowType } from '../data/types.js';
import { GpuBackend } from '../gpu/backend.js';
import type { Decoder } from './decoder.js';
import type { Codec } from './format.js';
import { GpuDecoder } from './gpu-decoder.js';
import type { GpuProgram } from './gpu-program.js';
import { decodeOnHost, type RecordReader } from './host-decoder.js';
import { project, type Projection } from './projection.js';
import type { ReadSettings } from './read-rules.js';

/** What a format supplies to decode a projection, on either side. */
export type Decoding = (
  projection: Projection,
  rowType: RowType,
) => { reader: RecordReader; program: GpuProgram };

export function decoderOn(
  backend: Backend,
  projection: Projection,
  { reader, program }: ReturnType<Decoding>,
): Decoder {
  if (backend instanceof GpuBackend) return new GpuDecoder(backend, projection, reader, program);
  return {
    async decode(chunks) {
      const { table, rejections } = decodeOnHost(reader, projection, chunks);
      return { batch: backend.upload(table), rejections, hostDecoded: 0 };
    },
  };
}

/** The decoding half of a codec. */
export function decodersOf(
  decoding: Decoding,
  readSettings: ReadSettings = {},
): Pick<Codec, 'decoder' | 'decoderWgsl' | 'readSettings'> {
  return {
    readSettings,
    decoder(backend, rowType, wanted, _, context) {
      const projection = project(rowType, wanted, { ...readSettings, ...context });
      return decoderOn(backend, projection, decoding(projection, rowType));
    },
    decoderWgsl: (rowType, wanted) => decoding(project(rowType, wanted, readSettings), rowType).program.wgsl,
  };
}
