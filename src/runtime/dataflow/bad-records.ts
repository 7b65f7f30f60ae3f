import { isUtf8 } from 'node:buffer';
import { GStreamError } from '../../data/errors.js';
import type { Message } from '../../ports/log.js';
import type { Metrics } from '../../ports/metrics.js';
import { holds } from '../../topology/locations.js';
import type { BadRecordPolicy } from '../../topology/logical-plan.js';
import type { Plan } from '../../topology/plan.js';
import type { Culprit } from './culprit.js';
import type { Outbox } from './outbox.js';
import { Redactor } from './redactor.js';

/**
 * Applies the job's policy for bad records. Sensitive values go nowhere but to dead letters that are cleared for them.
 */
export class BadRecords {
  private readonly policy: BadRecordPolicy;
  private readonly redactor: Redactor;

  constructor(
    { badRecords, audit }: Pick<Plan, 'badRecords' | 'audit'>,
    private readonly outbox: Outbox,
    private readonly metrics: Metrics,
  ) {
    this.policy = badRecords;
    this.redactor = new Redactor(audit);
  }

  /**
   * `culprit` is called only if the record has to be named. Set `isValueFree` if the reason quotes nothing from the
   * row.
   */
  report(reason: string, culprit: () => Culprit, { isValueFree = false } = {}): void {
    const { policy, redactor } = this;
    const safeReason = isValueFree ? reason : redactor.reason(reason);
    const safeCulprit = (): Culprit => redactor.culprit(culprit());
    this.count(safeReason, safeCulprit, isValueFree);
    if (policy.kind === 'stop') throw stopError(safeReason, safeCulprit());
    this.divert(reason, culprit, safeReason);
  }

  /** Makes a dead letter of the record, if the job has dead letters. It is not counted as bad. */
  divert(reason: string, culprit: () => Culprit, safeReason = reason): void {
    const { policy, redactor } = this;
    if (policy.kind !== 'deadLetter') return;
    const { location } = policy;
    const [why, found] = location.isCleared ? [reason, culprit()] : [safeReason, redactor.culprit(culprit())];
    const letter = holds(location, 'records') ? asMessage(why, found) : asLine(why, found);
    this.outbox.add({ to: location, partition: found.partition, records: [letter] });
  }

  /** Counts and drops the record, whatever the policy. */
  skip(reason: string, culprit: () => Culprit): void {
    this.count(this.redactor.reason(reason), () => this.redactor.culprit(culprit()));
  }

  /** For what a user's step throws. */
  rethrow(error: unknown): never {
    throw this.redactor.error(error);
  }

  private count(reason: string, culprit: () => Culprit, isValueFree = false): void {
    this.metrics.add('badRecords', 1);
    this.metrics.noteBadRecord?.(reason, () => culprit().origin, isValueFree);
  }
}

function stopError(reason: string, { origin }: Culprit): GStreamError {
  const where = Object.entries(origin).map(([name, value]) => `${name} ${value}`);
  return new GStreamError(
    'BAD_RECORD',
    `Bad record at ${where.join(', ')}: ${reason}. To go on past such records, add env.deadLetters(…) or env.skipBadRecords() to the job; in SQL, SET 'gstream.skip-bad-records' = 'true'.`,
  );
}

/** The record's own key, value and headers, so that it can be replayed. */
function asMessage(reason: string, { origin, record }: Culprit): Message {
  const facts = Object.entries({ reason, ...origin }).map(
    ([name, value]) => [`gstream.${name}`, String(value)] as const,
  );
  // Copied, because the fetch's buffers are reused before the commit.
  const own = (record?.headers ?? []).map(({ name, value }) => ({
    name,
    value: value && Buffer.from(value),
  }));
  return {
    key: record?.key ? Buffer.from(record.key) : undefined,
    value: record ? Buffer.from(record.value) : Buffer.from(JSON.stringify({ reason, ...origin })),
    headers:
      own.length === 0
        ? Object.fromEntries(facts)
        : [...own, ...facts.map(([name, text]) => ({ name, value: Buffer.from(text) }))],
  };
}

function asLine(reason: string, { origin, record }: Culprit): Message {
  const bytes = record && Buffer.from(record.value);
  const content =
    bytes && (isUtf8(bytes) ? { value: bytes.toString() } : { valueBase64: bytes.toString('base64') });
  return { value: Buffer.from(JSON.stringify({ reason, ...origin, ...content })) };
}
