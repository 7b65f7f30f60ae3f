import { GStreamError } from '../../data/errors.js';
import type { AdminLog, Operation, TopicSpec } from '../../ports/log.js';
import { groupOf } from '../../runtime/cluster/incarnation.js';
import type { Services } from '../../runtime/cluster/services.js';
import { findSourceTopics } from '../../runtime/cluster/source-topics.js';
import { countPartitions } from '../../runtime/cluster/topics.js';
import { DEFAULT_LANE_SETTINGS } from '../../runtime/lane/settings.js';
import { internalTopicsOf } from '../../runtime/operations/requirements.js';
import { readJobTopic } from '../../runtime/operations/stored-job.js';
import { isFileTopic } from '../../topology/file-topics.js';
import { patternOf } from '../../topology/locations.js';
import { destinationsOf, isDurable, sourceTopicsOf, topicsOf, type Plan } from '../../topology/plan.js';
import { examine, type Finding } from './finding.js';

const REMEDY = '"gstream provision" prints the topics and ACLs that the job needs.';

/**
 * Asks the brokers what this client may do. It joins no group and writes no record, so it cannot disturb a running job.
 */
export async function* checkPermissions(
  services: Services & { readonly log: AdminLog },
  plan: Plan,
  stop: AbortSignal,
): AsyncIterable<Finding> {
  const { log } = services;
  const inputs = new Set(sourceTopicsOf(plan));
  if (plan.sources.some(({ spec }) => patternOf(spec.location))) {
    yield await examine('topic patterns', async () => {
      for (const topic of (await findSourceTopics(log, plan)).keys())
        if (!isFileTopic(topic)) inputs.add(topic);
      return 'Each matches a topic.';
    });
  }
  for (const topic of inputs) yield await checkUsersTopic(log, `input ${topic}`, topic, 'read');
  for (const topic of topicsOf(destinationsOf(plan)))
    yield await checkUsersTopic(log, `output ${topic}`, topic, 'write');

  if (isDurable(plan)) {
    let incarnation = 0;
    yield await examine('stored state', async () => {
      const stored = await readJobTopic(services, plan.name, stop);
      incarnation = stored?.number ?? 0;
      return stored?.incarnation ? `The job has run here, as ${stored.incarnation.group}.` : 'None yet.';
    });
    for (const spec of internalTopicsOf(plan, incarnation, 1)) yield await checkInternalTopic(log, spec);
    const name = groupOf(plan.name, incarnation);
    yield await examine(`group ${name}`, async () =>
      requireOperations(await log.allowedOperations({ kind: 'group', name }), ['read']),
    );
  }
  yield await examine('transactions', async () => {
    // An id of its own, under the job's prefix: opening a lane's would fence that lane.
    await log.producer(`gstream.${plan.name}.doctor`, DEFAULT_LANE_SETTINGS.transactionTimeoutMs);
    return `May use ids that start with gstream.${plan.name}.`;
  });
}

function checkUsersTopic(log: AdminLog, check: string, name: string, needed: Operation): Promise<Finding> {
  return examine(check, async () => {
    const allowed = await log.allowedOperations({ kind: 'topic', name });
    // This throws the error that a run would.
    if (!allowed) await countPartitions(log, [name]);
    return requireOperations(allowed, [needed]);
  });
}

async function checkInternalTopic(log: AdminLog, spec: TopicSpec): Promise<Finding> {
  const { name, kind } = spec;
  const finding = await examine(`internal ${name}`, async () => {
    const allowed = await log.allowedOperations({ kind: 'topic', name });
    if (!allowed) {
      if (await log.mayCreateTopic(name)) return 'Not there yet, and may be created.';
      throw new GStreamError(
        'LOG_REFUSED',
        `It does not exist, and this client may not create it. ${REMEDY}`,
      );
    }
    const granted = requireOperations(
      allowed,
      kind === 'retained' ? ['read', 'write', 'delete'] : ['read', 'write'],
    );
    await log.checkTopic(spec);
    return granted;
  });
  if (kind !== 'recent' || finding.outcome !== 'failed') return finding;
  const detail = `${finding.detail} Without it the job runs, but each dashboard shows only its own pod.`;
  return { ...finding, outcome: 'warning', detail };
}

function requireOperations(
  allowed: ReadonlySet<Operation> | undefined,
  needed: readonly Operation[],
): string {
  const missing = needed.filter((operation) => !allowed?.has(operation));
  if (missing.length === 0) return `May ${needed.join(', ')}.`;
  throw new GStreamError('LOG_REFUSED', `This client may not ${missing.join(' or ')} it. ${REMEDY}`);
}
