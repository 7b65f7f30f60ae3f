import { describeInputs, successorOf } from '../cluster/job-shape.js';
import type { Findings } from './findings.js';
import { fits, type Part } from './match-parts.js';
import { Pairing } from './pairing.js';
import { operatorsOf, type JobVersion, type OperatorVersion } from './version.js';

/** Matches an id that was generated from the operator's position in the job, and so does not identify it. */
const NUMBERED =
  /^(?:aggregate|apply|count-window|deduplicate|join|kernel|lag|match|over|process|sink|table|top|window)-\d+$/;

/** Works out which operator of a new job carries on from each saved one. */
export class OperatorMatch {
  private readonly pairing: Pairing<OperatorVersion>;
  /** By the name of a saved source or operator, that of its heir. */
  private readonly heirs: Map<string, string>;

  constructor(
    saved: JobVersion,
    wanted: JobVersion,
    private readonly findings: Findings,
  ) {
    this.pairing = new Pairing(operatorsOf(saved), operatorsOf(wanted));
    this.heirs = new Map(
      saved.shape.readers.map((reader) => [reader.name, successorOf(reader, wanted.shape) ?? reader.name]),
    );
    // An operator is known by its inputs too, so those are matched first.
    let waiting = this.pairing.saved;
    for (;;) {
      const ready = waiting.filter(({ inputs }) => inputs.flat().every((name) => this.heirs.has(name)));
      if (ready.length === 0) break;
      waiting = waiting.filter((operator) => !ready.includes(operator));
      this.match(ready);
    }
    for (const operator of this.pairing.saved) {
      // An operator that is unmatched only because of another problem is not reported. A flag that names it still
      // counts as used.
      if (waiting.includes(operator)) findings.choiceFor(operator.id);
      else this.reportUnpaired(operator);
    }
  }

  /** Each saved operator, with the new one that takes over from it. */
  get pairs(): ReadonlyMap<OperatorVersion, OperatorVersion> {
    return this.pairing.pairs;
  }

  /** The new operators that start empty. */
  get added(): readonly OperatorVersion[] {
    return this.pairing.wanted;
  }

  private match(ready: readonly OperatorVersion[]): void {
    const { pairing, findings } = this;
    const choices = new Map(ready.map((operator) => [operator, findings.choiceFor(operator.id)]));
    for (const [operator, choice] of choices) {
      if (typeof choice === 'object') this.pairWith(operator, choice.to);
    }
    const unchosen = ready.filter((operator) => !choices.get(operator));
    for (const operator of unchosen) if (!NUMBERED.test(operator.id)) this.pairWith(operator, operator.id);
    const numbered = unchosen.filter(({ id }) => NUMBERED.test(id));
    const kindOf = (one: OperatorVersion): string => `${one.contents.basis} ${this.inputsNow(one)}`;
    for (const kind of new Set(numbered.map(kindOf))) {
      const saved = numbered.filter((operator) => kindOf(operator) === kind);
      for (const [old, now] of pairAlike(saved, this.candidatesFor(saved[0]))) pairing.pair(old, now);
    }
    for (const operator of ready) {
      const heir = pairing.pairs.get(operator);
      if (heir) this.heirs.set(`operator ${operator.id}`, `operator ${heir.id}`);
      else if (choices.get(operator) === 'drop') this.drop(operator);
    }
  }

  private pairWith(operator: OperatorVersion, id: string): void {
    const heir = this.candidatesFor(operator).find((one) => one.id === id);
    if (heir) this.pairing.pair(operator, heir);
  }

  /** Its readers can keep their state if another operator starts empty under its id. */
  private drop(operator: OperatorVersion): void {
    const { pairing } = this;
    const name = `operator ${operator.id}`;
    pairing.saved = pairing.saved.filter((one) => one !== operator);
    this.heirs.set(name, pairing.wanted.some(({ id }) => id === operator.id) ? name : `the dropped ${name}`);
    this.findings.notes.push(`The saved state of the ${name} is dropped.`);
  }

  /** The unpaired operators that could hold its state. */
  private candidatesFor(saved: OperatorVersion): OperatorVersion[] {
    return this.pairing.wanted.filter(
      ({ contents, inputs }) =>
        contents.basis === saved.contents.basis && describeInputs(inputs) === this.inputsNow(saved),
    );
  }

  private inputsNow({ inputs }: OperatorVersion): string {
    return describeInputs(inputs.map((senders) => senders.map((name) => this.heirs.get(name) ?? name)));
  }

  private reportUnpaired(saved: OperatorVersion): void {
    const { id, signature, inputs } = saved;
    const choice = this.findings.choiceFor(id);
    const target = typeof choice === 'object' ? choice.to : id;
    const namesake = this.pairing.wanted.find((operator) => operator.id === target);
    const options = this.candidatesFor(saved).map((heir) => {
      const sinks = heir.origins?.sinks.join(' and ');
      return `--map-state ${id}=${heir.id} for the one that feeds ${sinks}`;
    });
    const drop = `--drop-state ${id}`;
    let problem = `The operator ${id} is gone. To drop its state, pass ${drop}.`;
    if (options.length > 0 && (!namesake || NUMBERED.test(id))) {
      problem = `The saved operator ${id} (${signature}) cannot be told for certain among this job's. Say which one carries on from it (${options.join(', or ')}), or pass ${drop}.`;
    } else if (namesake) {
      const change =
        namesake.contents.basis === saved.contents.basis
          ? `read ${describeInputs(inputs)} and now reads ${describeInputs(namesake.inputs)}`
          : `was ${signature} and is now ${namesake.signature}`;
      problem = `The state of the operator ${id} cannot be kept: the operator ${target} ${change}. To start it empty, pass ${drop}.`;
    }
    if (typeof choice === 'object') problem = `--map-state ${id}=${target} cannot be followed. ${problem}`;
    this.findings.problems.push(problem);
  }
}

/** Pairs numbered operators that all have the same basis and inputs. */
function pairAlike(
  saved: readonly OperatorVersion[],
  wanted: readonly OperatorVersion[],
): Map<OperatorVersion, OperatorVersion> {
  const pairing = new Pairing(saved, wanted);
  const keepIds =
    saved.length === wanted.length && saved.every(({ id }) => wanted.some((one) => one.id === id));
  const isInPlace: Relation = (old, now) => keepIds && old.id === now.id;
  const isTwin: Relation = (old, now) => old.signature === now.signature;
  if (saved[0].origins) {
    const isSame: Relation = (old, now) => computesTheSame(old, now) && sharesSink(old, now);
    const isRelated: Relation = (old, now) => computesTheSame(old, now) || sharesSink(old, now);
    pairing.pairUnique(isSame);
    pairing.pairUnique((old, now) => isSame(old, now) && old.id === now.id);
    pairing.pairUnique(isRelated);
    pairing.pairUnique((old, now) => sharesSink(old, now) && isInPlace(old, now));
    return pairing.pairs;
  }
  // Only signatures are known. Where operators were added, an edited one may look less like its past than a new one.
  const rivals =
    wanted.length > saved.length ? wanted.filter((now) => !saved.some((old) => isTwin(old, now))) : [];
  pairing.pairUnique((old, now) => isTwin(old, now) && isInPlace(old, now));
  pairing.pairUnique((old, now) => isTwin(old, now) && !rivals.some((rival) => sharesPart(old, rival)));
  pairing.pairUnique(sharesPart);
  pairing.pairUnique((old, now) => sharesPart(old, now) && isInPlace(old, now));
  return pairing.pairs;
}

type Relation = (saved: OperatorVersion, wanted: OperatorVersion) => boolean;

const computesTheSame: Relation = (old, now) => old.origins?.digest === now.origins?.digest;

const sharesSink: Relation = (old, now) =>
  old.origins?.sinks.some((sink) => now.origins?.sinks.includes(sink)) ?? false;

const sharesPart: Relation = (old, now) => {
  const [some, others] = [old, now].map(({ aggregates, carried }): Part[] => [
    ...aggregates,
    ...carried.flat(),
  ]);
  return (
    some.length === 0 || others.length === 0 || some.some((part) => others.some((other) => fits(part, other)))
  );
};
