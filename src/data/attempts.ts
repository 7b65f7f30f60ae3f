/** Unlike `Promise.all`, leaves nothing running when it rejects. */
export async function allOrFirstFault<T>(attempts: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(attempts);
  return Promise.all(attempts);
}
