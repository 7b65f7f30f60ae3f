import { GStreamError, type ErrorCode } from '../../data/errors.js';
import type { Plan } from '../../topology/plan.js';

const MAX_MESSAGE_LENGTH = 1000;

/** Errors whose messages quote no record, or were cleared of sensitive values where they arose. */
const WITHOUT_VALUES: readonly ErrorCode[] = [
  ...(['BAD_RECORD', 'LOOKUP_FAILED', 'INVALID_OPTION', 'INCOMPATIBLE_JOB', 'FILE_FAILED'] as const),
  ...(['LOG_UNAVAILABLE', 'LOG_REFUSED', 'TOPIC_MISSING', 'OFFSET_OUT_OF_RANGE', 'STATE_LOST'] as const),
  ...(['STORE_UNAVAILABLE', 'STORE_REFUSED', 'REGISTRY_UNAVAILABLE', 'REGISTRY_REFUSED'] as const),
  ...(['NO_ADAPTER', 'OUT_OF_MEMORY', 'LANE_CRASHED', 'UNKNOWN_VERSION'] as const),
];

/** What may be stored and shown of an error that ended a pod or a savepoint. */
export function describeFailure(error: unknown, { audit }: Plan): { code: string; message: string } {
  if (!(error instanceof GStreamError))
    return { code: 'UNEXPECTED', message: 'It failed unexpectedly. Its log has the error.' };
  const { code, message } = error;
  if (audit.isSensitive && !WITHOUT_VALUES.includes(code))
    return { code, message: 'The details are only in its log, as the job has sensitive fields.' };
  // A long message is cut in the middle, since its remedy is at the end.
  const half = MAX_MESSAGE_LENGTH / 2;
  return {
    code,
    message: message.length > 2 * half ? `${message.slice(0, half)}…${message.slice(-half)}` : message,
  };
}
