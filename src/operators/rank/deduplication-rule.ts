import type { Firing, OperatorPlan, StateTable } from '../core/definition.js';
import type { Frame } from '../core/frame.js';

/** What differs between the kinds of deduplication. */
export interface Rule
  extends
    Pick<StateTable, 'reducers' | 'sortedBy' | 'retainMs' | 'compact'>,
    Pick<OperatorPlan, 'retention'> {
  readonly description: string;
  /** Rows in sequence, of which the due ones are the results. */
  readonly keptRows: (firing: Firing) => Promise<Frame | undefined>;
}
