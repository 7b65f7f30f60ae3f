export interface Schema {
  /** `AVRO`, `JSON` or `PROTOBUF`. */
  readonly type: string;
  readonly text: string;
  /** The texts of the schemas that it refers to, each after those that it needs itself. */
  readonly references: readonly string[];
  /** Of a job's own schema: those that it refers to directly, which are registered with it. */
  readonly imports?: readonly ImportedSchema[];
}

export interface ImportedSchema {
  /** As its importer names it. This is also its subject. */
  readonly name: string;
  readonly text: string;
  readonly imports: readonly ImportedSchema[];
}

export interface Registered {
  readonly id: number;
  readonly schema: Schema;
}

/** Answers are cached. A call fails with REGISTRY_UNAVAILABLE (try again), or REGISTRY_REFUSED. */
export interface SchemaRegistry {
  /** Undefined if the registry has no such schema. Each context numbers its own, and `subject` tells which. */
  schemaOf(id: number, subject?: string): Promise<Schema | undefined>;
  schemaOfGuid(guid: string): Promise<Schema | undefined>;
  /** The GUID that an id stands for, if it was made up for one. */
  guidOf?(id: number): string | undefined;
  /** The id of a schema that is one of the subject's versions. If `mayRegister`, it becomes one unless it is. */
  idOf(subject: string, schema: Omit<Schema, 'references'>, mayRegister: boolean): Promise<number>;
  latestOf(subject: string): Promise<Registered>;
}

/** A password or token that is read only when it is used, so that it cannot be printed by mistake. */
export interface Credential {
  /** For messages. */
  readonly origin: string;
  reveal(): string;
}

/** What a format says about its registry. The flags supply the rest. */
export interface RegistryAccess {
  /** One, or several with commas between. */
  readonly url?: string;
  /** `user:password`. */
  readonly userInfo?: Credential;
  readonly token?: Credential;
  /** What Confluent Cloud needs beside an OAuth token: the registry's `lsrc-…` and the `pool-…`. */
  readonly logicalCluster?: string;
  readonly identityPool?: string;
  /** Where a source looks its ids up, in place of its topic's subject. */
  readonly subject?: string;
  /** Paths of PEM files: the authorities, and our certificate with its key. */
  readonly trustStore?: string;
  readonly keyStore?: string;
  readonly keyPassword?: Credential;
}

/** Gives the registry that a format names, or else the one of `--schema-registry`. */
export type Registries = (access: RegistryAccess) => SchemaRegistry;
