/** Remembers the result for the last arguments, as neighbouring workloads share what is slow to make. */
export function lastResultOf<Args extends (string | number)[], Result>(
  make: (...args: Args) => Result,
): (...args: Args) => Result {
  let last: { readonly key: string; readonly result: Result } | undefined;
  return (...args) => {
    const key = args.join();
    if (last?.key !== key) last = { key, result: make(...args) };
    return last.result;
  };
}
