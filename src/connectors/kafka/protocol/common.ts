import type { Reader } from './reader.js';

/** How long a broker may wait for its replicas or its controller. Below our own timeout, so that it answers. */
export const BROKER_TIMEOUT_MS = 5000;

/** The error codes that steer the client. */
export const Code = {
  NONE: 0,
  OFFSET_OUT_OF_RANGE: 1,
  UNKNOWN_TOPIC_OR_PARTITION: 3,
  ILLEGAL_GENERATION: 22,
  UNKNOWN_MEMBER_ID: 25,
  REBALANCE_IN_PROGRESS: 27,
  TOPIC_AUTHORIZATION_FAILED: 29,
  UNSUPPORTED_SASL_MECHANISM: 33,
  ILLEGAL_SASL_STATE: 34,
  TOPIC_ALREADY_EXISTS: 36,
  INVALID_CONFIG: 40,
  POLICY_VIOLATION: 44,
  DUPLICATE_SEQUENCE_NUMBER: 46,
  OPERATION_NOT_ATTEMPTED: 55,
  SASL_AUTHENTICATION_FAILED: 58,
  GROUP_ID_NOT_FOUND: 69,
  MEMBER_ID_REQUIRED: 79,
} as const;

/** `throttleMs:int32 error:int16`, with which most responses begin. */
export function readErrorCode(reader: Reader): { errorCode: number } {
  return { errorCode: reader.skip(4).int16() };
}
