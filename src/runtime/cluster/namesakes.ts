import { GStreamError } from '../../data/errors.js';
import { describeLocation } from '../../topology/locations.js';
import { digestOf } from '../../topology/plan-digest.js';
import { consumersOf, stagesOf, type Plan } from '../../topology/plan.js';

// Two scripts in files of one name get one job name, and so would share a group and its state.

/** What a lane tells the others of its group as it joins. */
interface Profile {
  /** The lane has been let into the group before, and so may stay. */
  readonly isAdmitted: boolean;
  readonly digest: string;
  readonly sinks: readonly string[];
}

const NAME_IT =
  "give this one a name of its own, in ASCII, with SET 'pipeline.name' = '…' (without that, a script is named after its file)";

export function sinksOf(plan: Plan): string[] {
  return [...new Set(consumersOf(stagesOf(plan), 'sink').map(({ location }) => describeLocation(location)))];
}

/** Stdout does not count as shared, since each process has its own. */
function sharesSink(some: readonly string[], others: readonly string[]): boolean {
  return some.some((sink) => sink !== 'stdout' && others.includes(sink));
}

/** For a job that is about to carry on from what one with `storedSinks` began. A change of sinks is allowed. */
export function namesakeWarning(plan: Plan, storedSinks: readonly string[] | undefined): string | undefined {
  if (!plan.mayShareName || !storedSinks || sinksOf(plan).some((sink) => storedSinks.includes(sink)))
    return undefined;
  return `The stored job named ${plan.name} began by writing to ${storedSinks.join(' and ')}, which this one does not. If they are different jobs, they would share offsets and state: ${NAME_IT}.`;
}

/** Whether a pod of release 0.1.0 is in the group. Such a pod sends no profile and, as the leader, forwards none. */
export function hasOldMember(profiles: readonly string[]): boolean {
  return profiles.length === 0 || profiles.includes('');
}

/** Keeps a lane out of the group of another job that merely has the same name. */
export class Admission {
  private own: Profile;

  constructor(private readonly plan: Plan) {
    this.own = { isAdmitted: false, digest: digestOf(plan), sinks: sinksOf(plan) };
  }

  get profile(): string {
    return JSON.stringify(this.own);
  }

  /** Call after each join, before any work. If all the members are new, the first profile decides whose group it is. */
  check(profiles: readonly string[]): void {
    const { own, plan } = this;
    const all = profiles.filter(Boolean).map((text) => JSON.parse(text) as Profile);
    const admitted = all.filter(({ isAdmitted }) => isAdmitted);
    const owners = admitted.length > 0 ? admitted : all.slice(0, 1);
    const isRelated = ({ digest, sinks }: Profile): boolean =>
      digest === own.digest || sharesSink(sinks, own.sinks);
    if (plan.mayShareName && owners.length > 0 && !owners.some(isRelated)) {
      throw new GStreamError(
        'INCOMPATIBLE_JOB',
        `Another job named ${plan.name} is running, and writes to ${owners[0].sinks.join(' and ')}. This one shares no sink with it, so joining would mix their records and state. If it is a different job, ${NAME_IT}. If it is a new version, stop the old pods first, or set 'pipeline.name' to '${plan.name}'.`,
      );
    }
    this.own = { ...own, isAdmitted: true };
  }
}
