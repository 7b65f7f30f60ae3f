import { fork, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.js';
import { laneEnvironment } from '../../src/runtime/supervisor.js';
import { PARTITIONS } from '../workload.js';
import type { PartitionHand } from './partition-hand.js';

type Method = keyof PartitionHand;
type ResultOf<M extends Method> = Awaited<ReturnType<PartitionHand[M]>>;

export interface Order {
  readonly id: number;
  readonly method: Method;
  readonly args: unknown[];
}

/** The first, with the id 0, says that the process is ready. */
export interface Answer {
  readonly id: number;
  readonly result?: unknown;
  readonly failure?: string;
}

/** A `PartitionHand` in a process of its own. */
class RemoteHand {
  readonly ready: Promise<unknown>;
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (answer: Answer) => void>();
  private lastId = 0;

  constructor(brokers: string, partition: number) {
    const args = [join(ROOT, 'bench/versus/hand-process.ts'), brokers, String(partition)];
    // With that interop, each call of an import would go through a proxy.
    const env = { ...laneEnvironment(process.env), JITI_INTEROP_DEFAULT: 'false' };
    this.child = fork(join(ROOT, 'node_modules/.bin/jiti'), args, { env });
    this.child.on('message', (answer: Answer) => this.waiting.get(answer.id)?.(answer));
    this.child.on('exit', () => this.waiting.forEach((settle, id) => settle({ id, failure: 'it ended' })));
    this.ready = this.answerTo(0);
  }

  ask<M extends Method>(method: M, ...args: Parameters<PartitionHand[M]>): Promise<ResultOf<M>> {
    const order: Order = { id: ++this.lastId, method, args };
    this.child.send(order);
    return this.answerTo(order.id) as Promise<ResultOf<M>>;
  }

  close(): void {
    this.child.kill();
  }

  private async answerTo(id: number): Promise<unknown> {
    const { result, failure } = await new Promise<Answer>((settle) => this.waiting.set(id, settle));
    this.waiting.delete(id);
    if (failure !== undefined) throw new Error(`A process of the benchmark failed: ${failure}`);
    return result;
  }
}

/** A process for each partition, as one could neither fill nor check a topic at the engines' rates. */
export class Crew {
  private constructor(readonly hands: readonly RemoteHand[]) {}

  static async with<T>(brokers: string, use: (crew: Crew) => Promise<T>): Promise<T> {
    const hands = Array.from({ length: PARTITIONS }, (_, partition) => new RemoteHand(brokers, partition));
    try {
      await Promise.all(hands.map(({ ready }) => ready));
      return await use(new Crew(hands));
    } finally {
      for (const hand of hands) hand.close();
    }
  }

  askAll<M extends Method>(method: M, ...args: Parameters<PartitionHand[M]>): Promise<ResultOf<M>[]> {
    return Promise.all(this.hands.map((hand) => hand.ask(method, ...args)));
  }
}
