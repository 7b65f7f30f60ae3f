import type { Acl } from '../../connectors/kafka/security/acls.js';
import { hasCode } from '../../data/errors.js';
import type { AdminLog, TopicSpec } from '../../ports/log.js';
import { patternOf } from '../../topology/locations.js';
import {
  destinationsOf,
  fileTopicsOf,
  isDurable,
  sourceTopicsOf,
  topicsOf,
  type Plan,
} from '../../topology/plan.js';
import { jobTopicOf, shuffleTopicOf, statusTopicOf } from '../cluster/incarnation.js';
import { persist, type Services } from '../cluster/services.js';
import { stagingSpecsOf } from '../databases/staging-topics.js';
import { readJobTopic } from './stored-job.js';

/** The topics that a job makes for itself, unless they are there. */
export function internalTopicsOf(plan: Plan, incarnation: number, partitions: number): TopicSpec[] {
  if (!isDurable(plan)) return [];
  return [
    { name: jobTopicOf(plan.name), partitions: 1, kind: 'compacted' },
    { name: statusTopicOf(plan.name), partitions: 1, kind: 'recent' },
    ...plan.keyed.map(({ id }): TopicSpec => ({
      name: shuffleTopicOf(plan.name, incarnation, id),
      partitions,
      kind: 'retained',
    })),
    ...stagingSpecsOf(plan),
    ...fileTopicSpecsOf(plan),
  ];
}

export function fileTopicSpecsOf(plan: Plan): TopicSpec[] {
  return fileTopicsOf(plan).map((name) => ({ name, partitions: 1, kind: 'retained' }));
}

/**
 * The ACLs that all the commands need, if the internal topics exist. In Kafka, Read, Write and Delete imply Describe.
 */
export function permissionsOf(plan: Plan): Acl[] {
  const own = { name: `gstream.${plan.name}.`, isPrefix: true };
  const written = topicsOf(destinationsOf(plan));
  const patterns = plan.sources.flatMap(({ spec }) => patternOf(spec.location) ?? []);
  const groups = plan.sources.flatMap(({ spec: { startFrom } }) =>
    typeof startFrom === 'object' ? (startFrom.group ?? []) : [],
  );
  const acls: Acl[] = [
    ...sourceTopicsOf(plan).map((name): Acl => ({ operations: ['Read'], kind: 'topic', name })),
    ...patterns.map(readingAllOf),
    ...[...new Set(groups)].map((name): Acl => ({ operations: ['Describe'], kind: 'group', name })),
    ...written.map((name): Acl => ({ operations: ['Write', 'DescribeConfigs'], kind: 'topic', name })),
  ];
  if (isDurable(plan)) {
    acls.push(
      { operations: ['Read', 'Write', 'Delete', 'DescribeConfigs'], kind: 'topic', ...own },
      { operations: ['Read', 'Delete'], kind: 'group', ...own },
    );
  }
  return acls.length > 0 ? [...acls, { operations: ['Write'], kind: 'transactional id', ...own }] : [];
}

/** ACLs know no patterns, so this covers the start that all its matches share. */
function readingAllOf({ source, flags }: RegExp): Acl {
  // SQL's patterns spell a dot or a dash by its number.
  const spelt = source.replaceAll('\\u{2e}', '\\.').replaceAll('\\u{2d}', '-');
  const hasOneStart = !/\||\)[*?{]/.test(spelt) && !flags.includes('i');
  const literal = hasOneStart ? /^\^(?:\(\?:)*((?:(?:[\w-]|\\[.-])(?![*?{]))*)/.exec(spelt)?.[1] : '';
  const prefix = literal?.replaceAll('\\', '');
  return {
    operations: ['Read'],
    kind: 'topic',
    ...(prefix ? { name: prefix, isPrefix: true } : { name: '*' }),
  };
}

/** An admin may have made them, or changed them since. Changes nothing. */
export async function checkInternalTopics(
  services: Services & { readonly log: AdminLog },
  plan: Plan,
  stop: AbortSignal,
): Promise<void> {
  const incarnation = (await readJobTopic(services, plan.name, stop))?.number ?? 0;
  // Too few partitions are reported where the topics are put to use.
  const check = (spec: TopicSpec): Promise<void> =>
    persist(services, stop, () => services.log.checkTopic(spec));
  for (const spec of internalTopicsOf(plan, incarnation, 1)) {
    await check(spec).catch((error: unknown) => {
      // The job runs without its status topic.
      if (spec.kind !== 'recent' || !hasCode(error, 'LOG_REFUSED')) throw error;
    });
  }
}
