// One error object serves every record. If all records are bad, a stack trace for each would cost far more than
// decoding.
const refusal = new Error();

/** Gives up on the record being decoded, or the row being encoded. */
export function refuse(reason: string): never {
  refusal.message = reason;
  throw refusal;
}

export function refuseField(path: string, problem: string): never {
  refuse(`field "${path}" ${problem}`);
}

/** The reason that `refuse` was given. Any other error is thrown again. */
export function reasonOf(error: unknown): string {
  if (error !== refusal) throw error;
  return refusal.message;
}
