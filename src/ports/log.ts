/**
 * A *port* is an interface to something outside the process, so that tests can put a simulation in its place. The *log*
 * is the port for Kafka: topics, consumer groups and transactions.
 */
import type { PackedRecords } from '../data/packed-records.js';
import type { PackedValues } from '../data/records.js';
import type { FramedRecords, Framer } from './framing.js';

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

export interface Position extends TopicPartition {
  readonly offset: number;
}

export interface CommittedOffset extends Position {
  /** Printable ASCII, a few hundred characters at most. */
  readonly metadata: string;
}

export interface OffsetRange {
  readonly start: number;
  /** The last stable offset: every transaction before it has ended. */
  readonly stable: number;
  readonly highWatermark: number;
}

/** A record may have several of one name. */
export interface Header {
  readonly name: string;
  readonly value: Uint8Array | null;
}

/** Committed data records only, from the offset that was asked for. */
export interface FetchedRecords extends PackedValues {
  offsetAt(index: number): number;
  /** -1 for a record that has none. */
  timestampAt(index: number): number;
  keyAt(index: number): Uint8Array | null;
  /** Every record's key, with the length `TOMBSTONE` where it has none. Found at the first call. */
  keys(): PackedValues;
  /** In the record's order. */
  headersAt(index: number): readonly Header[];
}

export interface FetchedPartition extends TopicPartition, OffsetRange {
  readonly records: FetchedRecords;
  /** Where to fetch next: past markers, aborted records and compacted gaps too. */
  readonly nextOffset: number;
}

export interface Fetch {
  /** A partition that cannot be read just now (its leader is moving, say) is left out. */
  readonly partitions: readonly FetchedPartition[];
  /** Positions outside their partition's log. Nothing is reset. */
  readonly outOfRange: readonly Position[];
  /** Hands the buffers back for reuse; the records are invalid afterwards. */
  release(): void;
}

export interface FetchLimits {
  /** A broker answers once it has `minBytes`, or after `maxWaitMs`. */
  readonly maxWaitMs: number;
  readonly minBytes: number;
  /** Exceeded only by a first record batch that is larger. */
  readonly maxBytesPerPartition: number;
  readonly device?: FetchDevice;
}

/** Lets a GPU check, inflate and find the records, which are then `DeviceValues`. A fetch fails if the GPU does. */
export interface FetchDevice {
  /** The compute backend. One without a GPU takes no part. */
  readonly backend: { readonly kind: 'gpu' | 'cpu' };
  /** The topics whose records go on to the GPU anyway. */
  readonly topics: ReadonlySet<string>;
  /**
   * The host reads an answer with fewer than `minBytes` of those topics, and a record batch that inflates beyond
   * `maxBatchBytes`.
   */
  readonly minBytes: number;
  readonly maxBatchBytes: number;
}

export interface TopicSpec {
  readonly name: string;
  readonly partitions: number;
  /** A `retained` topic keeps everything until purged, and a `recent` one for half an hour. */
  readonly kind: 'retained' | 'compacted' | 'recent';
}

export interface Message {
  readonly key?: Uint8Array;
  readonly value: Uint8Array | null;
  readonly headers?: Readonly<Record<string, string>> | readonly Header[];
  /** A whole number, not negative. The time of sending, unless given. */
  readonly timestampMs?: number;
}

/** Records for one partition. Several writes to one partition land in the order given. */
export interface Write extends TopicPartition {
  readonly records: PackedRecords | FramedRecords | readonly Message[];
}

export interface Generation {
  readonly group: string;
  readonly memberId: string;
  readonly generationId: number;
}

/**
 * A transactional producer. The first `send` or `commitOffsets` begins a transaction. After any failure,
 * an unanswered `commit` included, every further call fails: open a new producer under the same id, whose
 * new epoch settles what this one left open.
 */
export interface Producer {
  send(writes: readonly Write[]): Promise<void>;
  /** Fails with FENCED unless `generation` is the group's current one. */
  commitOffsets(generation: Generation, offsets: readonly CommittedOffset[]): Promise<void>;
  commit(): Promise<void>;
}

export interface GroupMember {
  readonly memberId: string;
  readonly owned: readonly TopicPartition[];
}

export interface GroupSpec {
  readonly group: string;
  /** A member with another protocol than the group's is refused with INCOMPATIBLE_JOB. */
  readonly protocol: string;
  readonly topics: readonly string[];
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  /** Awaited once, when the group knows of this member and before it joins. A rebalance waits for it meanwhile. */
  readonly beforeFirstJoin?: () => Promise<void>;
  /** Runs on the group's leader. The result is keyed by member id. */
  assign(members: readonly GroupMember[]): Promise<Map<string, TopicPartition[]>>;
}

export interface Assignment {
  readonly generation: Generation;
  readonly partitions: readonly TopicPartition[];
}

/** A place in a consumer group. Heartbeats go on by themselves between joins. */
export interface Membership {
  /** True before the first join, and once a heartbeat learns of a rebalance or of being put out. */
  readonly mustRejoin: boolean;
  /** Joins, or starts a rebalance if the group is stable, and waits for the new generation. */
  join(owned: readonly TopicPartition[]): Promise<Assignment>;
  /** Leaves the group and stops the heartbeats. Never rejects. */
  leave(): Promise<void>;
}

/**
 * What the runtime needs of Kafka. Results are in the order of the arguments, and calls may overlap.
 *
 * A call rides out transient faults for a few seconds, then fails with LOG_UNAVAILABLE (try again). FENCED
 * means that this producer or member has been replaced. Trying again cannot help with any other code.
 */
export interface Log {
  /** Without one, the host encodes and partitions the records that have more than a value. */
  readonly framer?: Framer;
  /** From fresh metadata; undefined if the topic does not exist. Never creates it. */
  partitionCount(topic: string): Promise<number | undefined>;
  /** The topics that this client may see, sorted, without Kafka's own. */
  topicNames(): Promise<string[]>;
  /** Resolves once the topic is usable, also if it existed already. */
  createTopic(spec: TopicSpec): Promise<void>;
  deleteTopic(topic: string): Promise<void>;
  offsetRanges(partitions: readonly TopicPartition[]): Promise<OffsetRange[]>;
  /** The first offset at or after a time, or the stable end if there is none. */
  offsetsAtTime(partitions: readonly TopicPartition[], timeMs: number): Promise<number[]>;
  /** Deletes the records before each position. */
  purge(before: readonly Position[]): Promise<void>;
  fetch(positions: readonly Position[], limits: FetchLimits): Promise<Fetch>;
  /** With `stable`, fails with LOG_UNAVAILABLE rather than answer while a commit is undecided. */
  committedOffsets(
    group: string,
    partitions: readonly TopicPartition[],
    options: { readonly stable: boolean },
  ): Promise<(CommittedOffset | undefined)[]>;
  /** How many members the group has now; 0 if it does not exist. */
  groupSize(group: string): Promise<number>;
  /** Deletes an empty group with its offsets; a missing group is no error. */
  deleteGroup(group: string): Promise<void>;
  membership(spec: GroupSpec): Membership;
  /** Fences earlier producers with this id, and waits until their open transaction has ended. */
  producer(transactionalId: string, transactionTimeoutMs: number): Promise<Producer>;
  close(): Promise<void>;
}

export type Operation = 'read' | 'write' | 'create' | 'delete' | 'describe' | 'describeConfigs';

/** What commands and monitoring need besides. */
export interface AdminLog extends Log {
  /** Writes outside any transaction. After a transient fault, the records may be there twice. */
  append(write: Write): Promise<void>;
  /** Fails if a topic exists with settings that would lose records, and warns of lesser differences. */
  checkTopic(spec: TopicSpec): Promise<void>;
  /** Undefined for a topic that does not exist. */
  allowedOperations(resource: {
    readonly kind: 'topic' | 'group';
    readonly name: string;
  }): Promise<ReadonlySet<Operation> | undefined>;
  /** Creates nothing. */
  mayCreateTopic(name: string): Promise<boolean>;
}
