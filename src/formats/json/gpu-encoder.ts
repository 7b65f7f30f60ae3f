import { declaredEntryType } from '../../data/blob.js';
import {
  isCollection,
  type CollectionType,
  type DataType,
  type RowType,
  type ScalarType,
} from '../../data/types.js';
import { loadWgsl } from '../../gpu/kernel.js';
import { timeFlagsOf, type EncodeSteps } from '../encode-steps.js';
import { encoderKernel, GpuEncoder } from '../gpu-encoder.js';
import { GREATEST_TENS, powersOfTen } from './powers-of-ten.js';
import { timeFormOf, type Timestamps } from './timestamps.js';

const Kind = { BOOLEAN: 0, NUMBER: 1, FLOAT: 2, STRING: 3, BASE64: 4, TIME: 5 } as const;
const NULL = Buffer.from('null');

const WITH_FLOATS = encoderKernel(
  'JSON encoder with floats',
  loadWgsl(import.meta.url, 'encode.wgsl', 'encode-floats.wgsl'),
  { ...Kind, GREATEST_TENS },
);
/** A kernel without the printing of floats, which would take most of the time to compile. */
const WITHOUT_FLOATS = encoderKernel(
  'JSON encoder',
  `${loadWgsl(import.meta.url, 'encode.wgsl')}\nfn putFloat(step: Step, value: I64) {\n}`,
  Kind,
);

export function jsonGpuEncoder(
  rowType: RowType,
  timestamps: Timestamps,
  header?: Uint8Array,
): GpuEncoder | undefined {
  return GpuEncoder.of(rowType, hasFloats(rowType) ? WITH_FLOATS : WITHOUT_FLOATS, (steps) => {
    if (header) steps.text(header);
    adderOf(steps, timestamps, false)(rowType);
  });
}

function hasFloats(type: DataType): boolean {
  if (type.kind === 'row') return type.fields.some((field) => hasFloats(field.type));
  return isCollection(type) ? hasFloats(type.element) : type.kind === 'float32' || type.kind === 'float64';
}

/** A function that adds the steps of each field in turn, and takes the columns as it goes. */
function adderOf(steps: EncodeSteps, timestamps: Timestamps, isOfCells: boolean): (type: DataType) => void {
  let columns = 0;

  function addValue(type: DataType): void {
    const nullable = type.nullable || isOfCells;
    if (type.kind === 'row')
      return nullable ? steps.unlessAbsent(columns++, NULL, () => addObject(type)) : addObject(type);
    const column = columns++;
    const add = (): void =>
      isCollection(type)
        ? addCollection(steps, type, column, timestamps)
        : addScalar(steps, type, column, timestamps);
    return nullable ? steps.unlessNull(column, NULL, add) : add();
  }

  function addObject({ fields }: RowType): void {
    fields.forEach(({ name, type }, index) => {
      steps.text(`${index === 0 ? '{' : ','}${JSON.stringify(name)}:`);
      addValue(type);
    });
    steps.text('}');
  }

  return addValue;
}

function addCollection(
  steps: EncodeSteps,
  type: CollectionType,
  column: number,
  timestamps: Timestamps,
): void {
  const [opening, closing] = type.kind === 'map' ? '{}' : '[]';
  steps.text(opening);
  steps.forEachCell(column, ',', () => {
    const add = adderOf(steps, timestamps, true);
    declaredEntryType(type).fields.forEach((field, index) => {
      if (index > 0) steps.text(':');
      add(field.type);
    });
  });
  steps.text(closing);
}

function addScalar(steps: EncodeSteps, type: ScalarType, column: number, timestamps: Timestamps): void {
  const addQuoted = (kind: number, detail?: number): void => {
    steps.text('"');
    steps.value(kind, column, detail);
    steps.text('"');
  };
  switch (type.kind) {
    case 'boolean':
      return steps.value(Kind.BOOLEAN, column);
    case 'float32':
    case 'float64':
      return steps.value(Kind.FLOAT, column, 0, powersOfTen());
    case 'string':
      return addQuoted(Kind.STRING);
    case 'bytes':
      return addQuoted(Kind.BASE64);
    default: {
      const form = type.kind === 'timestamp' ? timeFormOf(timestamps, type) : undefined;
      if (form) return addQuoted(Kind.TIME, timeFlagsOf(form));
      return steps.value(Kind.NUMBER, column, type.kind === 'decimal' ? type.scale : 0);
    }
  }
}
