import type { DataType } from '../../data/types.js';

/** How rows and messages correspond, where a job has a choice. */
export interface ProtobufSettings {
  /**
   * Which missing fields are null in a nullable column; the others take their default. `presence` means those
   * whose absence Protobuf records. `flink` adds empty repeated fields, and takes away the scalars of proto3.
   */
  readonly nulls: 'presence' | 'flink' | 'none';
  /** If given, a null in an array or a map is written as its type's default, or this text. Else its row is bad. */
  readonly nullString?: string;
  /** Whether a timestamp stands for a day. It goes by the identity of the type object. */
  readonly isDate?: (type: DataType) => boolean;
}
