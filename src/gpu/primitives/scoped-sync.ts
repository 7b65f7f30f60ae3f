import type { Own } from '../../compute/scope.js';

/** Like `scoped`, for synchronous work that records commands and reads nothing back. */
export function scopedSync<T>(work: (own: Own) => T): T {
  const temporaries: { release(): void }[] = [];
  try {
    return work((temporary) => {
      temporaries.push(temporary);
      return temporary;
    });
  } finally {
    for (const temporary of temporaries) temporary.release();
  }
}
