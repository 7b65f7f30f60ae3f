import { describeType, type DataType } from '../../data/types.js';
import type { Origin } from '../../topology/lineage/origins.js';
import type { Findings } from './findings.js';
import { haveSameNames, Pairing } from './pairing.js';
import { widensTo } from './widening.js';

/** An aggregate, a stored column, or a field of a `process`'s state. */
export interface Part {
  readonly name: string;
  readonly noun: 'aggregate' | 'column' | 'state field';
  /** Of an aggregate: its function, and whatever else but its type decides what it stores. */
  readonly function?: string;
  readonly type: DataType | undefined;
  /** Unknown in savepoints of release 0.1.0, and for state fields. */
  readonly origin: Origin | undefined;
}

/** SQL names these by their positions, so the name does not identify the part. */
const NUMBERED =
  /^(?:left\.|right\.)?(?:(?:count|sum|min|max|avg|variance|(?:var|stddev)_(?:pop|samp)|stddev|(?:first|last)_value|percentile|listagg|array_agg|collect|lag)_|EXPR\$)\d+$/;

/** Whether the saved part's state would be valid in the new one. */
export function fits(saved: Part, wanted: Part): boolean {
  if (saved.noun !== wanted.noun || saved.function !== wanted.function) return false;
  return saved.type && wanted.type ? widensTo(saved.type, wanted.type) : saved.type === wanted.type;
}

export function describePart({ name, noun, origin }: Part): string {
  return `${noun} ${name}${origin?.text && NUMBERED.test(name) ? `, ${origin.text},` : ''}`;
}

/** For each new part of the saved operator `id`, the index of the saved part that it takes over from, or -1. */
export function matchParts(
  id: string,
  saved: readonly Part[],
  wanted: readonly Part[],
  findings: Findings,
): number[] {
  const pairing = new Pairing(saved, wanted);
  for (const part of saved) applyChoice(id, part, pairing, findings);
  const chosen = new Set(pairing.pairs.keys());
  const isSame = (old: Part, now: Part): boolean =>
    fits(old, now) && old.origin !== undefined && old.origin.digest === now.origin?.digest;
  const isUnknown = (old: Part): boolean => NUMBERED.test(old.name) && !old.origin;

  pairing.pairUnique((old, now) => isSame(old, now) && old.name === now.name);
  pairing.pairUnique(isSame);
  pairing.pairUnique((old, now) => fits(old, now) && old.name === now.name && !NUMBERED.test(old.name));
  pairing.pairUnique(
    (old, now) =>
      isUnknown(old) &&
      old.name === now.name &&
      fits(old, now) &&
      haveSameNames(
        pairing.saved.filter((one) => fits(one, now)),
        pairing.wanted.filter((one) => fits(old, one)),
      ),
  );
  pairing.pairUnique((old, now) => isUnknown(old) && fits(old, now));

  for (const [old, now] of pairing.pairs) {
    if (old.name !== now.name)
      findings.notes.push(`In ${id}, the ${describePart(now)} carries on from the saved ${old.name}.`);
    else if (old.origin && !isSame(old, now) && !chosen.has(old))
      findings.notes.push(
        `In ${id}, the ${describePart(now)} is computed differently now, and keeps what was saved.`,
      );
  }
  for (const part of pairing.saved) reportUnpaired(id, part, pairing.wanted, findings);
  return wanted.map((part) => saved.findIndex((old) => pairing.pairs.get(old) === part));
}

function applyChoice(id: string, part: Part, pairing: Pairing<Part>, findings: Findings): void {
  const choice = findings.choiceFor(`${id}.${part.name}`);
  if (!choice) return;
  pairing.saved = pairing.saved.filter((one) => one !== part);
  if (choice === 'drop')
    return void findings.notes.push(`In ${id}, the saved ${describePart(part)} is dropped.`);
  const heirs = pairing.wanted.filter((one) => fits(part, one));
  const heir = heirs.find(({ name }) => name === choice.to);
  if (heir) return pairing.pair(part, heir);
  findings.problems.push(
    `--map-state ${id}.${part.name}=${choice.to} names no ${part.noun} that can take its ${typeOf(part)}. ${heirs.length > 0 ? `These can: ${heirs.map(({ name }) => name).join(', ')}` : 'None can'}.`,
  );
}

function reportUnpaired(
  id: string,
  part: Part,
  unpaired: readonly Part[],
  { problems, notes }: Findings,
): void {
  const [name, subject] = [`${id}.${part.name}`, `In ${id}, the saved ${describePart(part)}`];
  const namesake = unpaired.find((one) => one.name === part.name && !NUMBERED.test(one.name));
  // Where origins are known, a part with another name and another origin is plainly another part.
  const heirs = unpaired.filter(
    (one) =>
      fits(part, one) &&
      (!part.origin || one.name === part.name || one.origin?.digest === part.origin.digest),
  );
  if (namesake) {
    problems.push(
      `${subject} was ${typeOf(part)} and is now ${typeOf(namesake)}. To start it afresh, pass --drop-state ${name}.`,
    );
  } else if (heirs.length > 0) {
    const options = heirs.map(
      (heir) => `--map-state ${name}=${heir.name}${heir.origin?.text ? ` for ${heir.origin.text}` : ''}`,
    );
    problems.push(
      `${subject} may have been renamed, moved or replaced. Say which ${part.noun} carries on from it (${options.join(', or ')}), or pass --drop-state ${name}.`,
    );
  } else if (part.noun === 'state field')
    problems.push(`${subject} is gone. To drop it, pass --drop-state ${name}.`);
  else notes.push(`${subject} is no longer used, and is dropped.`);
}

function typeOf({ function: name, type }: Part): string {
  const text = type ? describeType(type) : '';
  return name ? `${name}(${text})` : text;
}
