import type { Backend, Batch } from '../../compute/backend.js';
import { scopedEach, type Own } from '../../compute/scope.js';
import type { RowType } from '../../data/types.js';
import type { Expr } from '../../expressions/tree.js';
import type { Failure, Part } from '../parts/part.js';

/** Some whole windows, each of one key and none empty, end to end. All is borrowed. */
export interface WindowRows {
  readonly backend: Backend;
  /** A column for each of `reads`. */
  readonly rows: Batch;
  /** The first row of each window, then the number of rows. */
  readonly starts: Uint32Array;
  /** About how many rows a result should grow to. */
  readonly maxRows: number;
  /** One non-null `int32` column: the number of each row's window, from 0. */
  readonly windowOfRow: () => Batch;
}

/** Results come in the order of their windows. A batch is borrowed until the next result is asked for. */
export type WindowResult =
  /** The columns of `flatten(rowType)`, then a non-null `int32`: the number of each row's window, ascending. */
  | { readonly batch: Batch; readonly window?: undefined }
  /** The columns of `flatten(rowType)`, all for one window. */
  | { readonly batch: Batch; readonly window: number }
  /** The window is a bad record, for this reason. */
  | { readonly failure: string; readonly window: number };

/**
 * What is done with all the rows of a window. A firing resumes by counting rows, so a window's results and
 * their order must follow from its rows alone: not from timing, nor from the windows that came with it.
 */
export interface WindowLogic {
  /** What is stored of each row, in terms of the columns of `flatten(input)`. A row that fails here is bad. */
  readonly reads: readonly Expr[];
  readonly rowType: RowType;
  /** Rows come by event time, then source, partition and offset; unless this is set, which is cheaper. */
  readonly ignoresOrder?: boolean;
  /** For `explain`. With this, even empty, the job needs an adapter, and `backend` is a `GpuBackend`. */
  readonly wgsl?: string;
  /** As an `OperatorPlan`'s: reports a fault in the WGSL before any data comes. */
  compile?(backend: Backend): Promise<void>;
  apply(windows: WindowRows): AsyncIterable<WindowResult>;
  /** If given, each window is divided into parts, and this takes the place of `apply`. */
  readonly division?: Division;
}

/** What is sent of a row, and to which part. The expressions are over the columns of `flatten(input)`. */
export interface Copy {
  /** Of the very types of the logic's `reads`. */
  readonly values: readonly Expr[];
  /** It goes to `partOf` these. */
  readonly by: readonly Expr[];
  /** If given, the part gets the copy only where this is true. */
  readonly where?: Expr;
}

/** How a function of whole windows runs in several parts. */
export interface Division {
  /** From 2 to `MAX_PARTS`. */
  readonly count: number;
  /** Its options, and all else that its messages depend on besides the rows. */
  readonly version: string;
  /** By default, a row goes to one part, by the hash of all that is read of it. */
  readonly copies?: readonly Copy[];
  /**
   * Gives this part's results, from its share of one window's rows, which may be none. A process may run several
   * parts at once. If one fails, the window is one bad record, and no part has results. `positions` has the
   * columns that order the whole window's rows, or none if the logic ignores order.
   */
  apply(rows: Batch, part: Part, backend: Backend, own: Own, positions: Batch): Promise<Batch | Failure>;
}

/** An `apply` for a function of one window, which gives the columns of `flatten(rowType)`, or why it fails. */
export function oneAtATime(
  apply: (rows: Batch, backend: Backend, own: Own) => Promise<Batch | { readonly failure: string }>,
): WindowLogic['apply'] {
  return async function* ({ backend, rows, starts }) {
    for (let window = 0; window + 1 < starts.length; window++) {
      yield* scopedEach(async function* (own) {
        const result = await apply(
          own(backend.slice(rows, starts[window], starts[window + 1])),
          backend,
          own,
        );
        yield 'failure' in result ? { ...result, window } : { batch: own(result), window };
      });
    }
  };
}
