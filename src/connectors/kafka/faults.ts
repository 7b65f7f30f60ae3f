import { setTimeout as sleep } from 'node:timers/promises';
import { GStreamError, type ErrorCode } from '../../data/errors.js';
import { Code } from './protocol/common.js';
import type { ResourceKind } from './security/acls.js';
import { describeErrorCode } from './transport/kafkajs.js';

const PATIENCE_MS = 8000;
/** Short, because the usual fault is the previous transaction still writing its markers. */
const FIRST_BACKOFF_MS = 2;
const MAX_BACKOFF_MS = 250;

/** A fault after which `retry` tries again. It never leaves the connector. */
export class TransientFault extends Error {
  /** The broker has ended the connection. */
  readonly isHangUp?: boolean;
  readonly remedy?: string;

  constructor(message: string, options: ErrorOptions & Pick<TransientFault, 'isHangUp' | 'remedy'> = {}) {
    super(message, options);
    this.isHangUp = options.isHangUp;
    this.remedy = options.remedy;
  }
}

/** The request may have reached the broker, and may still take effect. */
export class Unanswered extends TransientFault {}

/** The previous transaction is still being ended, so the request came a moment too early. */
export class TransactionEnding extends TransientFault {}

/** A missing ACL. `Cluster.explain` says which. */
export class Denied extends GStreamError {
  constructor(
    readonly kind: ResourceKind,
    message: string,
  ) {
    super('LOG_REFUSED', message);
  }
}

const DENIED_KINDS: Partial<Record<number, ResourceKind>> = {
  29: 'topic',
  30: 'group',
  53: 'transactional id',
};
const TRANSACTION_ENDING_CODES = new Set([51, 88]);
const TRANSIENT_CODES = new Set([
  ...[-1, 7, 8, 13, 56], // a broker in trouble
  ...[3, 5, 6, 9, 41, 72, 74, 75, 78], // leadership on the move, or metadata behind
  ...[14, 15, 16], // a coordinator on the move
  ...[19, 20], // too few replicas in sync
  89, // the controller's quota
]);

const FAILURES: readonly { codes: readonly number[]; as: ErrorCode; remedy: string }[] = [
  { codes: [1], as: 'OFFSET_OUT_OF_RANGE', remedy: 'Check whether the topic was deleted and created again.' },
  { codes: [2], as: 'CORRUPT_DATA', remedy: "Check the broker's log and disks." },
  { codes: [10, 18], as: 'LIMIT_EXCEEDED', remedy: "Raise the topic's max.message.bytes." },
  { codes: [17], as: 'INVALID_JOB', remedy: 'A topic name has up to 249 letters, digits, ".", "_" and "-".' },
  { codes: [22, 25, 27, 69], as: 'FENCED', remedy: 'The group has moved on: join it again.' },
  {
    codes: [23],
    as: 'INCOMPATIBLE_JOB',
    remedy: 'Its members run an incompatible job. Stop them first, or give this job another name.',
  },
  {
    codes: [26],
    as: 'LOG_REFUSED',
    remedy: "Choose a session timeout within the brokers' group.min.session.timeout.ms and its maximum.",
  },
  { codes: [31], as: 'LOG_REFUSED', remedy: "Grant this client access to it in Kafka's ACLs." },
  {
    codes: [45, 59],
    as: 'LOG_UNAVAILABLE',
    remedy: 'The broker has lost track of this producer: open a new one.',
  },
  {
    codes: [47, 48, 49, 90],
    as: 'FENCED',
    remedy: 'The producer was replaced, or its transaction timed out: open a new one.',
  },
  { codes: [35], as: 'UNSUPPORTED', remedy: 'GStream needs Kafka 2.5 or newer.' },
  {
    codes: [50],
    as: 'LOG_REFUSED',
    remedy: "Keep the timeout within the brokers' transaction.max.timeout.ms.",
  },
  { codes: [68], as: 'LOG_REFUSED', remedy: "Stop the job's running processes first." },
];

/** `resource` names what the answer was about, such as `topic "bids"`. */
export function brokerError(code: number, resource: string, detail?: string | null): Error {
  const reason = describeErrorCode(code) + (detail ? `; ${detail}` : '');
  if (TRANSACTION_ENDING_CODES.has(code))
    return new TransactionEnding(`a transaction on ${resource} has not ended (${reason})`);
  if (TRANSIENT_CODES.has(code)) return new TransientFault(`${resource} is not ready (${reason})`);
  const denied = DENIED_KINDS[code];
  if (denied) {
    const remedy = '"gstream provision" lists the ACLs that a job needs.';
    return new Denied(denied, `Kafka refused a request for ${resource} (${reason}). ${remedy}`);
  }
  const { as, remedy } = FAILURES.find(({ codes }) => codes.includes(code)) ?? {
    as: 'LOG_REFUSED',
    remedy: "Check the brokers' settings and logs.",
  };
  return new GStreamError(as, `Kafka refused a request for ${resource} (${reason}). ${remedy}`);
}

export function checkCode(code: number, resource: string, detail?: string | null): void {
  if (code !== Code.NONE) throw brokerError(code, resource, detail);
}

/** Throws the fault that matters most: one that trying again cannot cure, if there is any. */
export function throwWorst(faults: readonly unknown[]): void {
  if (faults.length > 0) throw faults.find((fault) => !(fault instanceof TransientFault)) ?? faults[0];
}

export function unavailable(fault: TransientFault): GStreamError {
  const remedy = fault.remedy ?? 'Check that the brokers are running and that --brokers names them.';
  return new GStreamError('LOG_UNAVAILABLE', `Kafka is unavailable: ${fault.message}. ${remedy}`, {
    cause: fault,
  });
}

/** Resolves after the delay, or as soon as `signal` aborts. */
export async function pause(delayMs: number, signal: AbortSignal): Promise<void> {
  await sleep(delayMs, undefined, { signal }).catch(() => undefined);
}

/** Repeats `attempt` while it meets transient faults, for a few seconds. Fails with the reason of `closed`. */
export async function retry<T>(
  closed: AbortSignal,
  attempt: () => Promise<T>,
  patienceMs = PATIENCE_MS,
): Promise<T> {
  const deadlineMs = performance.now() + patienceMs;
  for (let backoffMs = FIRST_BACKOFF_MS; ; backoffMs = Math.min(backoffMs * 1.5, MAX_BACKOFF_MS)) {
    closed.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof TransientFault)) throw error;
      closed.throwIfAborted();
      if (performance.now() >= deadlineMs) throw unavailable(error);
    }
    await pause(backoffMs, closed);
  }
}
