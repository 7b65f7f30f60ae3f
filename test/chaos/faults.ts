import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { say } from '../../scripts/setup/commands.js';
import type { Pod } from '../e2e/support/pod.js';
import { COMMIT_STEPS, type Held, type Proxy, type Step } from '../e2e/support/proxy.js';
import type { Random } from '../support/random.js';
import { ownRedis, type OwnRedis } from '../e2e/support/redis.js';
import type { Rig } from '../e2e/support/rig.js';
import { startKafka, type LocalKafka } from '../support/services.js';

export const SEED = Number(process.env.CHAOS_SEED ?? 1);
export const FAULT_COUNT = Number(process.env.CHAOS_FAULTS ?? 200);

/** Past both the session timeout and the transaction timeout. */
const LONG_MS = 4000;
/** One short of the crashes at which a pod gives up. */
const LANE_KILLS_PER_POD = 4;

/** Three pods in four read and write every batch on the GPU, however small. The others use the CPU backend. */
const ON_GPU = [
  ['--backend', 'gpu'],
  { NODE_OPTIONS: `--import=${new URL('all-on-gpu.mjs', import.meta.url)}` },
] as const;

interface Member {
  readonly pod: Pod;
  readonly proxy: Proxy;
}

/** Two or three pods, each behind a proxy, and servers that are there to be harmed. */
export class Arena {
  readonly members: Member[] = [];

  private constructor(
    readonly rig: Rig,
    readonly kafka: LocalKafka,
    readonly redis: OwnRedis,
    readonly random: Random,
    /** Waits until the job has dealt with input that is new at the call. */
    readonly recovered: () => Promise<void>,
  ) {}

  /** Starts the servers, and points the rig at them. */
  static async open(rig: Rig, random: Random, recovered: () => Promise<void>): Promise<Arena> {
    const [kafka, redis] = [rig.own(await startKafka()), await ownRedis(rig)];
    rig.servers = { brokers: kafka.brokers, redis: redis.url };
    // Longer than the writes that Redis is made to lose.
    rig.flags = [...rig.flags, '--settle-time', '8s', '--commit-interval', '300ms'];
    return new Arena(rig, kafka, redis, random, recovered);
  }

  /** Strikes with random faults, and gives their names. */
  async strike(count: number): Promise<string[]> {
    const lots = FAULTS.flatMap((fault) => Array<Fault>(fault.weight).fill(fault));
    const startedAtMs = Date.now();
    const struck: string[] = [];
    while (struck.length < count) {
      // Most faults strike while the job is still recovering from the last.
      if (this.random(4) === 0) await this.recovered();
      const { name, strike } = this.pick(lots);
      say(
        `${Math.round((Date.now() - startedAtMs) / 1000)} s: fault ${struck.push(name)} of ${count}, ${name}`,
      );
      await strike(this);
    }
    return struck;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.random(items.length)];
  }

  /** Waits for its tasks, since a pod that cannot reach its servers as it starts is meant to fail. */
  async add(): Promise<void> {
    const member = await this.rig.startBehindProxy(...(this.random(4) === 0 ? [] : ON_GPU));
    this.members.push(member);
    await this.rig.until('a new pod has tasks', () => member.pod.assignments.length > 0);
  }

  async remove(member: Member, ending: Promise<unknown>): Promise<void> {
    this.members.splice(this.members.indexOf(member), 1);
    await ending;
    member.proxy.close();
    if (this.members.length < 2) await this.add();
  }

  /** Stops some pod's commit at some step. */
  async ambush(steps: readonly Step[] = COMMIT_STEPS): Promise<Member & { member: Member; held: Held }> {
    const [member, step] = [this.pick(this.members), this.pick(steps)];
    const held = await this.rig.within(`a commit is ${step}`, member.proxy.hold(step));
    return { ...member, member, held };
  }
}

interface Fault {
  readonly name: string;
  readonly weight: number;
  /** Resolves once the fault has struck and its cause is gone; the job may still be recovering. */
  strike(arena: Arena): Promise<unknown>;
}

export const FAULTS: readonly Fault[] = [
  {
    name: 'kill -9 of a pod in a commit',
    weight: 8,
    async strike(arena) {
      const { member, held } = await arena.ambush();
      // What it had sent may still arrive.
      await arena.remove(member, member.pod.kill().then(arena.pick([held.cut, held.release])));
    },
  },
  {
    name: 'kill -9 of a lane in a commit',
    weight: 8,
    async strike(arena) {
      const { member, pod, held } = await arena.ambush();
      if (pod.said(/Restarting/).length === LANE_KILLS_PER_POD) return arena.remove(member, pod.kill());
      await arena.rig.provoke(pod, /Restarting/, () => pod.signalLane(0, 'SIGKILL'));
      arena.pick([held.cut, held.release])();
    },
  },
  {
    name: 'a pod is added or stopped',
    weight: 8,
    async strike(arena) {
      if (arena.members.length < 3) return arena.add();
      const member = arena.pick(arena.members);
      await arena.remove(member, expect(member.pod.stop()).resolves.toBe(0));
    },
  },
  {
    name: 'a pod freezes in a commit',
    weight: 6,
    async strike(arena) {
      const { pod, held } = await arena.ambush();
      pod.signal('SIGSTOP');
      await sleep(LONG_MS);
      held.release();
      pod.signal('SIGCONT');
    },
  },
  {
    name: 'a request or a reply of a commit is lost',
    weight: 24,
    strike: async (arena) => (await arena.ambush()).held.cut(),
  },
  {
    name: 'a request or a reply of a commit is delayed',
    weight: 6,
    async strike(arena) {
      const { held } = await arena.ambush();
      await sleep(arena.pick([LONG_MS / 8, LONG_MS]));
      held.release();
    },
  },
  {
    name: 'a pod loses all its connections',
    weight: 12,
    strike: async (arena) => (await arena.ambush()).proxy.cutAll(),
  },
  {
    name: 'Redis is full',
    weight: 4,
    async strike({ rig, redis }) {
      await redis.call('config', 'resetstat');
      await redis.call('config', 'set', 'maxmemory', 1);
      await rig.until('a write is refused', async () =>
        /OOM/.test(`${await redis.call('info', 'errorstats')}`),
      );
      await redis.call('config', 'set', 'maxmemory', 0);
    },
  },
  {
    name: 'Redis restarts without its last writes',
    weight: 4,
    async strike(arena) {
      await arena.redis.call('save');
      await sleep(500 + arena.random(1000));
      await arena.redis.server.restart();
    },
  },
  {
    name: 'Redis loses its last writes as a pod dies',
    weight: 4,
    async strike(arena) {
      const { member, held } = await arena.ambush(['after EndTxn']);
      await arena.redis.call('save');
      held.release();
      await sleep(1000);
      await arena.remove(member, Promise.all([member.pod.kill(), arena.redis.server.restart()]));
    },
  },
  {
    name: 'the broker crashes in a commit',
    weight: 2,
    async strike(arena) {
      const { held } = await arena.ambush();
      await arena.kafka.servers[0].restart();
      held.cut();
      await arena.recovered();
    },
  },
  {
    name: 'a savepoint holds the job',
    weight: 1,
    async strike({ rig }) {
      expect(await rig.command('savepoint', [join(rig.folder(), 'savepoint')])).toMatchObject({ errors: [] });
    },
  },
];
