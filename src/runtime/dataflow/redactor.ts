import { GStreamError, hasCode } from '../../data/errors.js';
import type { Audit } from '../../topology/lineage/audit.js';
import type { Culprit } from './culprit.js';

const WITHHELD = 'details are withheld, as the job has sensitive fields';

/** In a job with sensitive values, removes whatever could quote a row from errors. In other jobs it changes nothing. */
export class Redactor {
  constructor(private readonly audit: Audit) {}

  reason(reason: string): string {
    if (!this.audit.isSensitive) return reason;
    const name = /"([^"]*)"/.exec(reason)?.[1];
    const subject = name !== undefined && this.audit.columnNames.has(name) ? `field "${name}"` : 'the record';
    return `${subject} cannot be used (${WITHHELD})`;
  }

  /** The origin still says where the record is. */
  culprit(culprit: Culprit): Culprit {
    const { isSensitive, stored } = this.audit;
    if (!isSensitive) return culprit;
    const { origin, partition } = culprit;
    if (!stored.has(origin.operator as string)) return { origin, partition };
    return { origin: { operator: origin.operator }, partition };
  }

  error(error: unknown): unknown {
    if (!this.audit.isSensitive || !hasCode(error, 'LOOKUP_FAILED')) return error;
    return new GStreamError(
      error.code,
      `A lookup failed on every attempt (${WITHHELD}). Start the job again once the service answers.`,
    );
  }
}
