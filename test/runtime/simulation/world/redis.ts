import { GStreamError } from '../../../../src/data/errors.js';
import type { CheckpointStore } from '../../../../src/ports/checkpoint-store.js';
import type { Host, Server } from './host.js';
import type { Timeline } from './timeline.js';

interface Change {
  readonly atMs: number;
  readonly scope: string;
  readonly name: string;
  readonly before: Uint8Array | undefined;
  readonly after: Uint8Array | undefined;
}

export class Redis implements Server {
  readonly downCode = 'STORE_UNAVAILABLE';
  isDown = false;
  isFull = false;
  readonly scopes = new Map<string, Map<string, Uint8Array>>();
  readonly journal: Change[] = [];

  constructor(private readonly time: Timeline) {}

  objects(scope: string): Map<string, Uint8Array> {
    const objects = this.scopes.get(scope) ?? new Map<string, Uint8Array>();
    this.scopes.set(scope, objects);
    return objects;
  }

  /** Without `after`, deletes. */
  put(scope: string, name: string, after?: Uint8Array): void {
    this.journal.push({ atMs: this.time.nowMs, scope, name, before: this.objects(scope).get(name), after });
    this.set(scope, name, after);
  }

  /** A failover to a replica that was this far behind: writes and deletions alike are undone. */
  loseLast(durationMs: number): void {
    const kept = this.journal.findLastIndex(({ atMs }) => atMs < this.time.nowMs - durationMs) + 1;
    for (const { scope, name, before } of this.journal.splice(kept).reverse()) this.set(scope, name, before);
  }

  client(host: Host): CheckpointStore {
    const removeAll = (scope: string, names: Iterable<string>): void =>
      [...names].forEach((name) => this.put(scope, name));
    return {
      write: (scope, name, bytes) =>
        host.call(this, 'write', () => {
          if (this.isFull) throw new GStreamError('STORE_UNAVAILABLE', 'Redis is full.');
          this.put(scope, name, bytes);
        }),
      read: (scope, name) => host.call(this, 'read', () => this.objects(scope).get(name)),
      has: (scope, name) => host.call(this, 'has', () => this.objects(scope).has(name)),
      list: (scope) => host.call(this, 'list', () => [...this.objects(scope).keys()]),
      remove: (scope, names) => host.call(this, 'remove', () => removeAll(scope, names)),
      clear: (scope) => host.call(this, 'clear', () => removeAll(scope, this.objects(scope).keys())),
      close: () => Promise.resolve(),
    };
  }

  private set(scope: string, name: string, bytes: Uint8Array | undefined): void {
    if (bytes) this.objects(scope).set(name, bytes);
    else this.objects(scope).delete(name);
  }
}
