interface Releasable {
  release(): void;
}

/** Hands a temporary to the scope, and returns it. */
export type Own = <T extends Releasable>(temporary: T) => T;

/** Runs `work`, then releases every temporary that it handed over, also when it throws. */
export async function scoped<T>(work: (own: Own) => Promise<T>): Promise<T> {
  const temporaries: Releasable[] = [];
  try {
    return await work(collectInto(temporaries));
  } finally {
    for (const temporary of temporaries) temporary.release();
  }
}

/** Like `scoped`, for a generator: its temporaries live until it ends or is abandoned. */
export async function* scopedEach<T>(work: (own: Own) => AsyncIterable<T>): AsyncIterable<T> {
  const temporaries: Releasable[] = [];
  try {
    yield* work(collectInto(temporaries));
  } finally {
    for (const temporary of temporaries) temporary.release();
  }
}

/** For temporaries that outlive the call which made them. */
export class Scope {
  private readonly temporaries: Releasable[] = [];
  readonly own = collectInto(this.temporaries);

  release(): void {
    for (const temporary of this.temporaries.splice(0)) temporary.release();
  }
}

function collectInto(temporaries: Releasable[]): Own {
  return (temporary) => {
    temporaries.push(temporary);
    return temporary;
  };
}
