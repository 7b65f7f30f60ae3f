import type { Backend, Batch } from '../../compute/backend.js';
import type { Own } from '../../compute/scope.js';
import { withNullable, type RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { Expression } from '../../expressions/expression.js';
import type { Program } from '../../expressions/program.js';
import { column, columnsOf, parameter, type Expr } from '../../expressions/tree.js';
import { INT32, int32 } from '../../operators/core/input-row.js';
import { ProgramBuilder } from '../../operators/core/program-builder.js';
import { resultRow } from '../../operators/ordered/fields.js';
import { leavesOf } from '../../operators/ordered/keyed-rows.js';
import { invalidJob } from '../invalid-job.js';
import { RowReference } from '../row-reference.js';
import { checkBuilder } from '../steps/place.js';
import { converted, FIXED_FIELDS } from './updates.js';

/** Also accepts what `idAt` gave, as a whole column. */
class ResultReference extends RowReference {
  constructor(
    vertex: RowType,
    private readonly standIns: ReadonlyMap<Expr, Expr>,
  ) {
    super(vertex);
  }

  override checkOwn(expr: Expr): Expr {
    if (this.standIns.has(expr)) return expr;
    if (columnsOf(expr).some((used) => this.standIns.has(used)))
      throw invalidJob('What idAt() gives must be a whole column. Compute more in a select() after apply().');
    return super.checkOwn(expr);
  }
}

/** Knows the ids of all a graph's vertices. */
export interface Directory {
  readonly size: number;
  /** Appends the id of the vertex whose index is in a column. */
  idsAt(rows: Batch, column: number): Promise<Batch>;
}

/** The row that an algorithm gives for each vertex: its id, then what `result` selects, or else its state. */
export class VertexResults {
  readonly rowType: RowType;
  private readonly program: Program;
  /** The outputs that are a vertex's index, and stand for its id. */
  private readonly references: readonly number[];

  constructor(vertex: RowType, result: unknown) {
    const indexes = new Map<Expr, Expr>();
    const row = new ResultReference(vertex, indexes);
    const id = row.leaf('id', 'result');
    const idAt = (index: unknown): Expression<null> => {
      const what = "idAt's index";
      const value = converted(row.expr(index, what), withNullable(INT32, true), what);
      const standIn = column(-1, 'idAt(…)', withNullable(id.type, value.type.nullable));
      indexes.set(standIn, value);
      return new Expression(standIn);
    };
    const { type, columns } = row.selection(select(row, vertex, result, idAt), "result's result");
    this.rowType = resultRow("A graph's result", [
      { name: 'vertex', type: vertex.fields[0].type },
      ...type.fields,
    ]);

    const builder = new ProgramBuilder(leavesOf(vertex));
    for (const index of indexes.values()) {
      const isVertex = call(
        'and',
        call('greaterOrEqual', index, int32(0)),
        call('less', index, parameter(0, 'size')),
      );
      builder.require(call('or', call('isNull', index), isVertex), 'idAt() was given no index of a vertex');
    }
    const outputs = [id, ...columns];
    this.program = builder.build(outputs.map((value) => indexes.get(value) ?? value));
    this.references = outputs.flatMap((value, output) => (indexes.has(value) ? [output] : []));
  }

  /** `vertices` is a `Traversal`'s. The caller releases the result. */
  async of(backend: Backend, vertices: Batch, directory: Directory, own: Own): Promise<Batch> {
    const { batch, failures } = await backend.evaluate(vertices, this.program, [directory.size]);
    let rows = own(batch);
    if (failures) throw new RangeError(failures.reasons[0]);
    const columns = [...batch.types.keys()];
    for (const reference of this.references) {
      columns[reference] = rows.types.length;
      rows = own(await directory.idsAt(rows, reference));
    }
    return backend.project(rows, columns);
  }
}

function select(row: RowReference, vertex: RowType, result: unknown, idAt: unknown): unknown {
  if (result === undefined) {
    const state = vertex.fields.slice(FIXED_FIELDS.length);
    return Object.fromEntries(state.map(({ name }) => [name, new Expression(row.leaf(name, 'result'))]));
  }
  checkBuilder(result, 'result', [vertex, 'builder']);
  return result(row.columns, idAt);
}
