/** The same in every process of a machine, and in V8's profiles. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}
