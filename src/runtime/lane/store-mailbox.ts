import { createHash } from 'node:crypto';
import { hasCode } from '../../data/errors.js';
import { NO_WATERMARK } from '../../data/time.js';
import {
  MESSAGE_KINDS,
  nameOfAddress,
  type Address,
  type Message,
  type SharedMailbox,
} from '../../operators/parts/mailbox.js';
import { hashesPerPart } from '../../operators/parts/part.js';
import type { PartsPlan } from '../../operators/parts/solver.js';
import type { CheckpointStore } from '../../ports/checkpoint-store.js';
import { seal, unseal } from '../../state/envelope.js';
import { partitionsOfParts } from '../cluster/assignor.js';
import { isTransient, persist } from '../cluster/services.js';
import { decodeMetadata, type KeyedMetadata } from '../cluster/task-metadata.js';
import type { LaneContext } from './task.js';

/*
 * A message lies in its sender's scope, in pieces named INSTANT/PROBLEM/STEP/FROM/TO/PIECE/VERSION. A piece's payload:
 *
 *   0  u8  the message's kind, by its place in `MESSAGE_KINDS`
 *   1  u8  1 if another piece follows
 *   2  bytes
 */
const PIECE_BYTES = 16 * 2 ** 20;
const AUDIT_INTERVAL_MS = 1000;
/** A receiver pauses for this share of the time that it has waited, so it is soon there and yet seldom asks. */
const PAUSE_SHARE = 1 / 8;
const LONGEST_PAUSE_MS = 100;

/** A task's messages to and from an operator's other parts, through the checkpoint store. */
export class StoreMailbox implements SharedMailbox {
  private readonly store: CheckpointStore;
  /** Of each part. */
  private readonly partitions: readonly number[];
  private readonly version: string;
  /** The pieces that the store ought to have. */
  private readonly sent = new Set<string>();
  private isLost = false;
  /** At first, an earlier lane may have left some. */
  private mayHoldMessages = true;
  private auditAtMs = 0;
  private failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly context: Pick<LaneContext, 'services' | 'incarnation' | 'jobTopic'>,
    private readonly operatorId: string,
    private readonly partition: number,
    private readonly plan: Pick<PartsPlan, 'count' | 'version'>,
  ) {
    this.store = context.services.store as CheckpointStore;
    this.partitions = partitionsOfParts(plan.count, context.incarnation.record.shufflePartitions);
    this.version = createHash('sha256').update(plan.version).digest('hex').slice(0, 12);
  }

  get doneThrough(): number {
    const { incarnation, jobTopic } = this.context;
    const topic = incarnation.shuffleTopic(this.operatorId);
    const instants = this.partitions.map((partition, part) => {
      const hash = part * hashesPerPart(this.plan.count);
      const commit = jobTopic.commitOf({ topic, partition });
      const saved = incarnation.record.floors.filter(
        ({ operator, from, to }) => operator === this.operatorId && from <= hash && hash < to,
      );
      return Math.max(
        commit ? decodeMetadata<KeyedMetadata>(commit).cursor.done.at : NO_WATERMARK,
        ...saved.map(({ doneThrough }) => doneThrough),
      );
    });
    return Math.min(...instants);
  }

  async send(address: Address, { kind, bytes }: Message, stop: AbortSignal): Promise<void> {
    for (let piece = 0, hasMore = true; hasMore; piece++) {
      const [start, name] = [piece * PIECE_BYTES, this.nameOf(address, piece)];
      hasMore = start + PIECE_BYTES < bytes.length;
      const header = Uint8Array.of(MESSAGE_KINDS.indexOf(kind), Number(hasMore));
      const sealed = seal('message', [header, bytes.subarray(start, start + PIECE_BYTES)]);
      await persist(this.context.services, stop, () =>
        this.store.write(this.scopeOf(this.partition), name, sealed),
      );
      this.sent.add(name);
    }
  }

  async receive(address: Address, stop: AbortSignal): Promise<Message> {
    const scope = this.scopeOf(this.partitions[address.from]);
    const pieces: Buffer[] = [];
    do pieces.push(await this.awaitPiece(scope, this.nameOf(address, pieces.length), stop));
    while (pieces[pieces.length - 1][1] === 1);
    const contents = pieces.map((piece) => piece.subarray(2));
    return {
      kind: MESSAGE_KINDS[pieces[0][0]],
      bytes: contents.length === 1 ? contents[0] : Buffer.concat(contents),
    };
  }

  /** It also starts an audit in the background, when one is due. */
  takeLoss(): boolean {
    const { clock } = this.context.services;
    if (this.failure) throw this.failure.error;
    if ((this.mayHoldMessages || this.sent.size > 0) && clock.nowMs() >= this.auditAtMs) {
      this.auditAtMs = Infinity;
      void this.audit()
        .catch((error: unknown) => {
          // The lane's commits report an outage.
          if (!isTransient(error)) this.failure = { error };
        })
        .finally(() => (this.auditAtMs = clock.nowMs() + AUDIT_INTERVAL_MS));
    }
    const { isLost } = this;
    this.isLost = false;
    return isLost;
  }

  private scopeOf(partition: number): string {
    return this.context.incarnation.messageScope(this.operatorId, partition);
  }

  private nameOf(address: Address, piece: number): string {
    return `${nameOfAddress(address)}/${piece}/${this.version}`;
  }

  private async awaitPiece(scope: string, name: string, stop: AbortSignal): Promise<Buffer> {
    const { services } = this.context;
    const sinceMs = services.clock.nowMs();
    for (;;) {
      stop.throwIfAborted();
      const piece = await persist(services, stop, () => this.readPiece(scope, name));
      if (piece) return piece;
      const pauseMs = Math.ceil(PAUSE_SHARE * (services.clock.nowMs() - sinceMs + 1));
      await services.clock.sleep(Math.max(1, Math.min(LONGEST_PAUSE_MS, pauseMs)), stop);
    }
  }

  /** A damaged piece is removed, so that its sender finds it lost. */
  private async readPiece(scope: string, name: string): Promise<Buffer | undefined> {
    const bytes = await this.store.read(scope, name);
    try {
      return bytes && unseal('message', bytes, `The message ${name} of operator ${this.operatorId}`);
    } catch (error) {
      if (!hasCode(error, 'CORRUPT_DATA')) throw error;
      this.context.services.logger.warn({}, `${error.message} Its sender will write it again.`);
      await this.store.remove(scope, [name]);
      return undefined;
    }
  }

  /** Looks for lost messages, and deletes those that no part can need. */
  private async audit(): Promise<void> {
    const scope = this.scopeOf(this.partition);
    const sent = [...this.sent];
    const held = new Set(await this.store.list(scope));
    const { doneThrough } = this;
    const isDone = (name: string): boolean => parseInt(name, 10) <= doneThrough;
    for (const name of sent.filter(isDone)) this.sent.delete(name);
    if (sent.some((name) => !isDone(name) && !held.has(name))) {
      this.context.services.logger.warn(
        {},
        `Redis has lost messages between the parts of operator ${this.operatorId}. Working them out again.`,
      );
      this.sent.clear();
      this.isLost = true;
    }
    this.mayHoldMessages = held.size > 0;
    const garbage = [...held].filter(isDone);
    if (garbage.length > 0) await this.store.remove(scope, garbage);
  }
}
