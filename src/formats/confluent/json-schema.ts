import type { DataType, RowType } from '../../data/types.js';
import type { Timestamps } from '../json/timestamps.js';

/**
 * The JSON Schema of what `encodeJson` writes. Its objects are closed, as a registry lets only those gain an
 * optional property under its default rule of compatibility.
 */
export function deriveJsonSchema(rowType: RowType, timestamps: Timestamps): object {
  function orNull(type: DataType): object {
    return type.nullable ? { oneOf: [{ type: 'null' }, schemaOf(type)] } : schemaOf(type);
  }

  function schemaOf(type: DataType): object {
    switch (type.kind) {
      case 'row':
        return {
          type: 'object',
          properties: Object.fromEntries(type.fields.map((field) => [field.name, orNull(field.type)])),
          required: type.fields.filter((field) => !field.type.nullable).map((field) => field.name),
          additionalProperties: false,
        };
      case 'array':
        return { type: 'array', items: orNull(type.element) };
      case 'map':
        return { type: 'object', additionalProperties: orNull(type.element) };
      case 'timestamp':
        if (timestamps === 'epoch') return { type: 'integer' };
        return timestamps === 'iso' ? { type: 'string', format: 'date-time' } : { type: 'string' };
      case 'int32':
      case 'int64':
        return { type: 'integer' };
      case 'float32':
      case 'float64':
      case 'decimal':
        return { type: 'number' };
      case 'bytes':
        return { type: 'string', contentEncoding: 'base64' };
      default:
        return { type: type.kind };
    }
  }

  return { $schema: 'http://json-schema.org/draft-07/schema#', title: 'Row', ...schemaOf(rowType) };
}
