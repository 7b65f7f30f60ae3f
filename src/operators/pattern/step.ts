import { tableFromRows } from '../../data/table-builder.js';
import { plain } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { isOnHost } from '../../expressions/program-facts.js';
import type { Program } from '../../expressions/program.js';
import { columnsOf } from '../../expressions/tree.js';
import type { Cells, Frame } from '../core/frame.js';
import { INT32, int32 } from '../core/input-row.js';
import { ProgramBuilder, type NamedType } from '../core/program-builder.js';
import { namesOf } from '../ordered/keyed-rows.js';
import { TIME, TIME_COLUMN, wholeRow } from '../ordered/timeline.js';
import { ORIGIN, STATUS } from './partial-match.js';
import { canBranch } from './spec.js';
import { findMoves, keptFor, makeMove, type CompiledPattern } from './transitions.js';

/** A program that is built once, as it runs for every row of the longest match. */
interface StepProgram {
  readonly program: Program;
  readonly outputs: readonly NamedType[];
}

/** Moves any number of partial matches on by one row each. */
export class Step {
  /** Only where the pattern can branch. Otherwise `moving` finds the one move too. */
  private readonly finding: StepProgram | undefined;
  private readonly moving: StepProgram;
  /** Branches that agree in these columns will behave alike from here on. */
  private readonly future: readonly string[];

  constructor(private readonly pattern: CompiledPattern) {
    const { spec, layout, values } = pattern;
    const inputs = [...layout.columns, TIME_COLUMN, ...values.columns];
    if (canBranch(spec.variables)) {
      this.finding = programOf(inputs, (program, cells) => findMoves(pattern, program, cells));
      this.moving = programOf(
        [...this.finding.outputs, { name: 'branch', type: INT32 }],
        (program, cells) => makeMove(pattern, program, cells),
        layout.names,
      );
    } else {
      this.moving = programOf(
        inputs,
        (program, cells) =>
          makeMove(pattern, program, { ...cells, ...findMoves(pattern, program, cells), branch: int32(0) }),
        layout.names,
      );
    }
    const tested = spec.variables
      .flatMap(({ condition }) => (condition ? columnsOf(condition) : []))
      .flatMap((column) => keptFor(pattern, column)?.registers ?? []);
    this.future = [...ORIGIN, 'status', 'variable', 'taken', ...new Set(namesOf(tested))];
  }

  /** Whether a condition or a capture has a function that only the host can compute. */
  get isOnHost(): boolean {
    return [this.finding, this.moving].some((stage) => stage && isOnHost(stage.program));
  }

  /** `rows` has `TIME` and the row values. Results belong to the scope of `running`. */
  async take(running: Frame, rows: Frame): Promise<Frame> {
    const offered = await running.lookup('row', rows);
    const failed: Frame[] = [];
    const withFailed = async (moved: Frame): Promise<Frame> =>
      failed.length > 0 ? moved.concat(...failed) : moved;
    if (!this.finding) return withFailed(await this.run(this.moving, offered, failed));
    const found = await this.run(this.finding, offered, failed);
    const moved = await this.run(this.moving, await found.expandAll('branches', 'branch'), failed);
    return this.bestBranches(await withFailed(moved));
  }

  /**
   * Drops the branches that cannot win: those that will behave just like a better one, and those whose start already
   * has a match.
   */
  private async bestBranches(branches: Frame): Promise<Frame> {
    const { names, counts } = this.pattern.layout;
    const rest = [...new Set([...counts.map(({ name }) => name), ...names])].filter(
      (name) => !this.future.includes(name),
    );
    const distinct = await branches.aggregate(this.future, wholeRow('max', rest));
    const decided = await distinct.compute((cells) => ({
      where: [call('greaterOrEqual', cells.status, int32(STATUS.matched))],
      keep: ORIGIN,
    }));
    if (decided.rows === 0) return distinct.pick(names);
    const sorted = decided.sort(...ORIGIN);
    return distinct
      .search(sorted, ORIGIN, 'left', 'before')
      .search(sorted, ORIGIN, 'right', 'through')
      .compute(({ status, before, through }) => ({
        where: [
          call('or', call('greaterOrEqual', status, int32(STATUS.matched)), call('equal', before, through)),
        ],
        keep: names,
      }));
  }

  /** Adds the partial matches that meet a fault to `failed`, each with its reason. */
  private async run({ program, outputs }: StepProgram, input: Frame, failed: Frame[]): Promise<Frame> {
    const { batch, failures } = await input.backend.evaluate(input.batch, program);
    const result = input.derive(batch, namesOf(outputs));
    if (!failures) return result;
    const reasons = tableFromRows(
      [plain('string', true)],
      failures.reasons.map((reason) => [reason]),
    );
    const explained = await input
      .upload(failures.rows, input.names)
      .number('place')
      .lookup('place', input.upload(reasons, ['reason']));
    failed.push(
      await explained.compute((cells) => ({
        set: { status: int32(STATUS.failed), ended: cells[TIME], failure: cells.reason },
        keep: this.pattern.layout.names,
      })),
    );
    return result;
  }
}

/** `compute` gives the columns to add or replace. */
function programOf(
  inputs: readonly NamedType[],
  compute: (program: ProgramBuilder, cells: Cells) => Cells,
  keep?: readonly string[],
): StepProgram {
  const builder = new ProgramBuilder(inputs);
  const given = Object.fromEntries(builder.inputs.map((input) => [input.name, input]));
  const cells: Cells = { ...given, ...compute(builder, given) };
  const names = keep ?? Object.keys(cells);
  return {
    program: builder.build(names.map((name) => cells[name])),
    outputs: names.map((name) => ({ name, type: cells[name].type })),
  };
}
