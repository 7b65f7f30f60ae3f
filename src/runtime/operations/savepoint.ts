import type { Backend } from '../../compute/backend.js';
import { CpuBackend } from '../../compute/cpu/backend.js';
import { scoped } from '../../compute/scope.js';
import { GStreamError } from '../../data/errors.js';
import type { Table } from '../../data/table.js';
import { ARRIVAL, ARRIVED_AT, type OperatorPlan } from '../../operators/core/definition.js';
import type { FiredRange } from '../../operators/core/fired-ranges.js';
import { Frame } from '../../operators/core/frame.js';
import type { NamedType } from '../../operators/core/program-builder.js';
import { namesOf } from '../../operators/ordered/keyed-rows.js';
import type { Producer } from '../../ports/log.js';
import { decodeBlock } from '../../state/block.js';
import { instantReader } from '../../state/due-bounds.js';
import type { KeyedStage, Plan } from '../../topology/plan.js';
import { blockBytesFor, blockMessage } from '../cluster/block-message.js';
import type { Incarnation, OperatorFiredRange } from '../cluster/incarnation.js';
import { shapeOf } from '../cluster/job-shape.js';
import { cutIntoBlocks } from '../dataflow/cut-blocks.js';
import type { Services } from '../cluster/services.js';
import { MAX_BLOCK_BYTES } from '../dataflow/sizes.js';
import { evolve, type Evolution, type Handover } from '../evolution/evolve.js';
import { applyOldTtl, needsOldTtl } from '../evolution/expiry.js';
import type { Restriction, StateChoices } from '../evolution/findings.js';
import { RowConversion } from '../evolution/row-conversion.js';
import { readSavepointSections, readSavepointHeader, type SavepointHeader } from './savepoint-file.js';
import { RECOVERED_RANGE, recoverPositions } from './savepoint-migration.js';

/** Allows for a produce quota of half a megabyte a second. */
const SLOWEST_BYTES_PER_MS = 500;
const SHORTEST_TIMEOUT_MS = 30_000;
/** The broker's default limit. */
const LONGEST_TIMEOUT_MS = 900_000;
/** Rows that are rewritten get this many times as long. */
const CONVERSION_COST = 3;

/** Saved rows that are converted and sent together, and the fired ranges of the task that saved them. */
interface Piece {
  readonly handover: Handover;
  readonly input: number;
  readonly firedRanges: readonly FiredRange[];
  readonly blocks: Uint8Array[];
}

/** A savepoint to start from. Its state goes in through the new shuffle, so any parallelism can take it. */
export class Savepoint {
  /** These two are known after `check`. The notes say what becomes of the state of a job that was edited. */
  firedRanges: OperatorFiredRange[] = [];
  notes: readonly string[] = [];
  private handovers: Evolution['handovers'] = new Map();
  private bytes = 0;

  private constructor(
    private readonly path: string,
    readonly header: SavepointHeader,
  ) {}

  static async open(path: string): Promise<Savepoint> {
    return new Savepoint(path, await readSavepointHeader(path));
  }

  /** Long enough to send the state in one transaction. Call `check` first. */
  get transactionTimeoutMs(): number {
    return Math.min(LONGEST_TIMEOUT_MS, SHORTEST_TIMEOUT_MS + Math.ceil(this.bytes / SLOWEST_BYTES_PER_MS));
  }

  /** Throws unless the file is complete, and all of its state has a clear heir in this job or is dropped on purpose. */
  async check(plan: Plan, choices: StateChoices): Promise<void> {
    const evolution = evolve(this.header, { shape: shapeOf(plan), origins: plan.audit.origins }, choices);
    this.refuse(evolution.problems);
    [this.handovers, this.notes, this.bytes, this.firedRanges] = [
      evolution.handovers,
      evolution.notes,
      0,
      [],
    ];
    const broken = new Set<Restriction>();
    const unstamped = new Set<string>();
    let doneThrough = 0;
    for await (const section of readSavepointSections(this.path)) {
      const handover = this.handovers.get(section.operator);
      if (!handover) continue;
      if ('firedRanges' in section) {
        if (section.firedRanges.length === 0) unstamped.add(handover.id);
        this.firedRanges.push(...section.firedRanges.map((fired) => ({ ...fired, operator: handover.id })));
        doneThrough = section.firedRanges.at(0)?.doneThrough ?? -1;
        continue;
      }
      this.bytes += section.block.length * (handover.keepsRows ? 1 : CONVERSION_COST);
      const hasUnfired = (): boolean => {
        const { savedColumns } = conversionOf(plan, handover, section.input);
        return greatestOf(this.decode(section.block, savedColumns), savedColumns, ARRIVAL) > doneThrough;
      };
      for (const restriction of evolution.restrictions) {
        const { operator, input, rows } = restriction;
        if (operator === section.operator && input === section.input && (rows === 'any' || hasUnfired()))
          broken.add(restriction);
      }
    }
    this.refuse([...broken].map(({ problem }) => problem));
    for (const operator of unstamped) this.firedRanges.push({ ...RECOVERED_RANGE, operator });
  }

  async sendState(
    producer: Producer,
    plan: Plan,
    incarnation: Incarnation,
    { log, clock }: Services,
  ): Promise<void> {
    const backend = new CpuBackend();
    const nowMs = clock.nowMs();
    const blockBytes = await blockBytesFor(log, incarnation.shuffleTopics, MAX_BLOCK_BYTES);
    const layout = { partitions: incarnation.record.shufflePartitions, blockBytes };
    for await (const piece of this.pieces()) {
      const { handover, input } = piece;
      const conversion = conversionOf(plan, handover, input);
      const saved = await this.read(backend, piece, conversion.savedColumns);
      if (saved.rows === 0) continue;
      const blocks = await scoped((own) =>
        cutIntoBlocks(backend, own(backend.upload(conversion.convert(saved))), layout),
      );
      // Later rows must not seem to arrive before these, even if this machine's clock is behind.
      const sentAtMs =
        operatorOf(plan, handover).clock === 'arrival'
          ? Math.max(nowMs, greatestOf(saved, conversion.savedColumns, ARRIVED_AT))
          : nowMs;
      const topic = incarnation.shuffleTopic(handover.id);
      await producer.send(
        blocks.map(({ partition, bytes }) => ({
          topic,
          partition,
          records: [blockMessage(input, bytes, sentAtMs)],
        })),
      );
    }
  }

  /** A block at a time; but where a TTL changes, all of a task's blocks, as a key's rows may be in any of them. */
  private async *pieces(): AsyncIterable<Piece> {
    let firedRanges: readonly FiredRange[] = [];
    let piece: Piece | undefined;
    for await (const section of readSavepointSections(this.path)) {
      if (piece && 'block' in section && needsOldTtl(piece.handover)) {
        piece.blocks.push(section.block);
        continue;
      }
      if (piece) yield piece;
      piece = undefined;
      const handover = this.handovers.get(section.operator);
      if ('firedRanges' in section) firedRanges = section.firedRanges;
      else if (handover) piece = { handover, input: section.input, firedRanges, blocks: [section.block] };
    }
    if (piece) yield piece;
  }

  private read(
    backend: Backend,
    { handover, firedRanges, blocks }: Piece,
    columns: readonly NamedType[],
  ): Promise<Table> {
    return scoped(async (own) => {
      const [first, ...others] = blocks.map(
        (block) =>
          new Frame(backend, own, own(backend.upload(this.decode(block, columns))), namesOf(columns)),
      );
      const saved = others.length > 0 ? await first.concat(...others) : first;
      const [rows, done] =
        firedRanges.length > 0 ? [saved, firedRanges] : [await recoverPositions(saved), [RECOVERED_RANGE]];
      if (!needsOldTtl(handover)) return rows.read();
      return (await applyOldTtl(handover, rows, done, Date.parse(this.header.takenAt))).read();
    });
  }

  private decode(block: Uint8Array, columns: readonly NamedType[]): Table {
    return decodeBlock(
      block,
      columns.map(({ type }) => type),
      `The savepoint ${this.path}`,
    );
  }

  private refuse(problems: readonly string[]): void {
    if (problems.length === 0) return;
    throw new GStreamError(
      'INCOMPATIBLE_JOB',
      `The savepoint ${this.path} does not fit this job. ${problems.join(' ')} Or undo the change, or start without the savepoint.`,
    );
  }
}

function operatorOf(plan: Plan, { id }: Handover): OperatorPlan {
  return (plan.keyed.find((stage) => stage.id === id) as KeyedStage).operator;
}

function conversionOf(plan: Plan, handover: Handover, input: number): RowConversion {
  return new RowConversion(handover, input, operatorOf(plan, handover).tables[input].columns);
}

function greatestOf(table: Table, columns: readonly NamedType[], name: string): number {
  const instantAt = instantReader(
    table,
    columns.findIndex((column) => column.name === name),
  );
  let greatest = -Infinity;
  for (let row = 0; row < table.rows; row++) greatest = Math.max(greatest, instantAt(row));
  return greatest;
}
