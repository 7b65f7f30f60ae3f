import { createHash } from 'node:crypto';
import { describeType } from '../data/types.js';
import { invalidJob } from './invalid-job.js';
import { databaseAt, describeLocation, isTopic, type Location } from './locations.js';
import type { SinkNode } from './logical-plan.js';
import { destinationsOf, type Plan } from './plan.js';

/** The start of the names of a job's staging topics, where rows wait for their databases. */
export function stagingPrefixOf(job: string): string {
  return `gstream.${job}.sink-`;
}

/**
 * The name has neither the incarnation nor the server in it, so that waiting rows outlast a reset, a restore and a
 * database's move.
 */
export function stagingTopicOf(job: string, location: Location): string {
  const digest = createHash('sha256').update(describeLocation(location)).digest('hex');
  return stagingPrefixOf(job) + digest.slice(0, 12);
}

/** The topic that a location's records are sent to. Only a lane has staging topics, and names its job for them. */
export function writtenTopicOf(location: Location, stagingJob: string | undefined): string | undefined {
  if (isTopic(location)) return location.topic;
  return stagingJob !== undefined && databaseAt(location) ? stagingTopicOf(stagingJob, location) : undefined;
}

/** All that a lane writes to, but for the shuffles and the job topic. */
export function writtenTopicsOf(plan: Plan): string[] {
  return [...new Set(destinationsOf(plan).flatMap((location) => writtenTopicOf(location, plan.name) ?? []))];
}

export function checkDatabaseSinks(sinks: readonly SinkNode[]): void {
  for (const sink of sinks.filter(({ spec }) => databaseAt(spec.location))) {
    const { location, key } = sink.spec;
    const where = describeLocation(location);
    if (!key && databaseAt(location)?.needsKey)
      throw invalidJob(`The rows for ${where} need a key, as in to(…, { key: ['id'] }).`);
    const first = sinks.find(({ spec }) => describeLocation(spec.location) === where) as SinkNode;
    if (summaryOf(first) !== summaryOf(sink)) {
      throw invalidJob(
        `Two sinks write to ${where}, with different columns, keys, servers or options. Make them the same, or write one of them in a job of its own.`,
      );
    }
  }
}

function summaryOf({ inputs: [{ rowType }], spec }: SinkNode): string {
  return JSON.stringify([spec.location, spec.key?.fields, describeType(rowType).replaceAll('?', '')]);
}
