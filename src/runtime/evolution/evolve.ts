/**
 * Carries a savepoint's state over to an edited job.
 * - *Saved* means the job in the savepoint, and *wanted* the edited one.
 * - An operator's *signature* is a text that describes its state. Its *basis* is the piece that no edit may change: the
 *   kind of operator, its keys, window and order.
 * - The rest describes its *parts*: aggregates, stored columns and state fields, which may be added or dropped.
 * - An *heir* is the operator or part of the edited job that takes over a saved one's state.
 */
import { describeDuration } from '../../data/duration.js';
import { isOfOtherFormat } from '../cluster/job-shape.js';
import { Findings, type StateChoices } from './findings.js';
import { OperatorMatch } from './match-operators.js';
import { describePart, matchParts, type Part } from './match-parts.js';
import type { Contents, StoredAggregate } from './signature.js';
import type { JobVersion, OperatorVersion } from './version.js';

/** How a saved operator's state goes to the operator `id` of the new job. */
export interface Handover {
  readonly id: string;
  readonly before: Contents;
  readonly after: Contents;
  /** For each part of `after`, the index of the part of `before` that it takes over from, or -1 if it is new. */
  readonly aggregates: readonly number[];
  readonly carried: readonly (readonly number[])[];
  readonly state: readonly number[];
  /** Whether the saved rows serve as they are. */
  readonly keepsRows: boolean;
}

export interface Evolution extends Pick<Findings, 'problems' | 'restrictions' | 'notes'> {
  /** By saved id. Dropped operators have none. */
  readonly handovers: ReadonlyMap<string, Handover>;
}

/** Compares two versions of a job. State whose heir is not clear is reported as a problem. */
export function evolve(saved: JobVersion, wanted: JobVersion, choices: StateChoices = {}): Evolution {
  const findings = new Findings(choices);
  const { problems, restrictions, notes } = findings;
  const handovers = new Map<string, Handover>();
  if (isOfOtherFormat(saved.shape, wanted.shape))
    return { problems: ['Its state is in the format of another release.'], restrictions, notes, handovers };
  const { pairs, added } = new OperatorMatch(saved, wanted, findings);
  for (const [old, now] of pairs) handovers.set(old.id, handOver(old, now, findings));
  for (const { id } of added) {
    notes.push(
      `The operator ${id} is not in the savepoint. It starts empty, so its first results lack the earlier records.`,
    );
  }
  if (problems.length === 0) checkRetractions(wanted, pairs, findings);
  findings.refuseUnusedChoices();
  return { problems, restrictions, notes, handovers };
}

/** An operator retracts what it emitted before the savepoint, so its reader must have those rows, and no others. */
function checkRetractions(
  { shape }: JobVersion,
  pairs: ReadonlyMap<OperatorVersion, OperatorVersion>,
  { problems }: Findings,
): void {
  const savedIds = new Map([...pairs].map(([old, now]) => [now.id, old.id]));
  for (const { id, retractors = [] } of shape.operators) {
    for (const sender of retractors.filter((one) => savedIds.has(one) !== savedIds.has(id))) {
      const [kept, empty] = savedIds.has(id) ? [id, sender] : [sender, id];
      problems.push(
        `The operator ${id} reads the changes of ${sender}, so both must keep their state or neither, but ${empty} would start empty. To start both empty, pass --drop-state ${savedIds.get(kept)} too. To compute the result from all of the input, run the job under a new name.`,
      );
    }
  }
}

/** Whether some state must move to another operator or part, which can be so even if the signatures are equal. */
export function movesState({ handovers }: Evolution): boolean {
  return [...handovers].some(
    ([savedId, { id, aggregates, carried }]) =>
      id !== savedId ||
      [aggregates, ...carried].some((list) => list.some((source, at) => source >= 0 && source !== at)),
  );
}

function handOver(old: OperatorVersion, now: OperatorVersion, findings: Findings): Handover {
  const [before, after] = [old.contents, now.contents];
  if (old.id !== now.id)
    findings.notes.push(`The saved operator ${old.id} is now ${now.id}, and keeps its state.`);
  if (before.ttlMs !== after.ttlMs) {
    const [was, is] = [before, after].map(({ ttlMs }) =>
      ttlMs === Infinity ? 'none' : describeDuration(ttlMs),
    );
    findings.notes.push(
      `The TTL of ${old.id} was ${was} and is now ${is}. What had expired stays forgotten.`,
    );
  }
  const known = findings.problems.length;
  const aggregates = matchParts(old.id, old.aggregates, now.aggregates, findings);
  const carried = now.carried.map((parts, input) => matchParts(old.id, old.carried[input], parts, findings));
  const state = matchParts(old.id, old.state, now.state, findings);
  const isInPlace = [aggregates, ...carried, state].every((list) =>
    list.every((source, at) => source === at),
  );
  const keepsRows = isInPlace && old.signature === now.signature;
  const handover = { id: now.id, before, after, aggregates, carried, state, keepsRows };
  // Until the parts are matched, it is not known which are new.
  if (findings.problems.length > known) return handover;
  checkValueSets(old.id, handover, findings);
  after.aggregates.forEach((aggregate, at) => {
    if (aggregates[at] < 0) addAggregate(old.id, after, aggregate, now.aggregates[at], findings);
    else checkWidening(old.id, after, before.aggregates[aggregates[at]], aggregate, findings);
  });
  now.carried.forEach((parts, input) => addColumns(old.id, input, parts, carried[input], findings));
  addColumns(old.id, 0, now.state, state, findings);
  return handover;
}

/** Whether the aggregate has a value of its type where it has seen no row. */
function canBeEmpty({ function: name, type, set }: StoredAggregate): boolean {
  return !type || type.nullable || name === 'count' || (name === 'sum' && set === undefined);
}

/**
 * If an earlier upgrade added this aggregate, saved rows hold a placeholder for it. A null argument would expose that.
 */
function checkWidening(
  id: string,
  { basis }: Contents,
  old: StoredAggregate,
  now: StoredAggregate,
  { problems }: Findings,
): void {
  if (!basis.startsWith('running') || canBeEmpty(old) || !canBeEmpty(now)) return;
  problems.push(
    `In ${id}, the running aggregate ${now.name} could not be null and now can. To start it afresh, pass --drop-state ${id}.${old.name}.`,
  );
}

function addAggregate(
  id: string,
  { basis }: Contents,
  aggregate: StoredAggregate,
  part: Part,
  findings: Findings,
): void {
  const subject = `In ${id}, the ${describePart(part)} is new`;
  findings.notes.push(`${subject}, and counts from the upgrade on.`);
  const { function: name, type } = aggregate;
  if (!type || canBeEmpty(aggregate)) return;
  // A running total is emitted only with a new row, which replaces the placeholder. Text has no greatest value to serve
  // as one.
  const canWait =
    basis.startsWith('running') &&
    !(name === 'min' && ['string', 'bytes', 'array', 'map'].includes(type.kind));
  const saved = canWait
    ? 'the savepoint holds records whose totals are not written yet'
    : 'a result from saved rows alone';
  findings.restrictions.push({
    operator: id,
    input: 0,
    rows: canWait ? 'unfired' : 'any',
    problem: `${subject} and cannot be null, but ${saved}${canWait ? ', and those' : ''} would have no value for it. Let it be null: add .filter(x.isNotNull()) to it, or in SQL FILTER (WHERE x IS NOT NULL).${canWait ? ' Or take the savepoint when the job has caught up.' : ''}`,
  });
}

function addColumns(
  id: string,
  input: number,
  parts: readonly Part[],
  sources: readonly number[],
  findings: Findings,
): void {
  for (const part of parts.filter((_, at) => sources[at] < 0)) {
    const subject = `In ${id}, the ${describePart(part)} is new`;
    const members = parts.flatMap(({ name }, at) => (name.startsWith(`${part.name}.`) ? [sources[at]] : []));
    // The column that says whether a nested row is there is false where that row is null.
    const isPresence = part.noun === 'column' && members.length > 0 && members.every((source) => source < 0);
    if (part.type?.nullable || isPresence) findings.notes.push(`${subject}, and is null in what was saved.`);
    else {
      const problem = `${subject} and cannot be null, but what was saved has no value for it. Declare it nullable.`;
      findings.restrictions.push({ operator: id, input, rows: 'any', problem });
    }
  }
}

/** DISTINCT and percentiles of one expression share a column of values, which can be neither split nor merged. */
function checkValueSets(id: string, { before, after, aggregates }: Handover, { problems }: Findings): void {
  const kept = after.aggregates.flatMap(({ name, set }, at) =>
    set === undefined || aggregates[at] < 0 ? [] : [{ name, set, old: before.aggregates[aggregates[at]] }],
  );
  const moved = kept.find((one) =>
    kept.some((other) => (one.set === other.set) !== (one.old.set === other.old.set)),
  );
  if (moved) {
    problems.push(
      `In ${id}, the aggregate ${moved.name} no longer shares its argument with the same aggregates, so its saved values cannot be kept. To start it afresh, pass --drop-state ${id}.${moved.old.name}.`,
    );
  }
  const [was, is] = [before, after].map((contents) =>
    Math.max(1, ...contents.aggregates.map(({ set = 0 }) => set + 1)),
  );
  if (after.basis.startsWith('windows of') && was !== is) {
    problems.push(
      `The count window ${id} stores each row once for each expression of which it keeps distinct values or percentiles, so their number cannot change unless it stays below two. To start it empty, pass --drop-state ${id}.`,
    );
  }
}
