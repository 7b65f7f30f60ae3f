import { createInterface } from 'node:readline';
import { startJob, type JobProcess } from '../../scripts/job-process.js';
import type { Addresses } from '../../scripts/services/index.js';
import { freePort, LOOPBACK } from '../../scripts/services/ports.js';
import { lastLines, say } from '../../scripts/setup/commands.js';
import { valueAt } from '../../src/data/records.js';
import type { Log } from '../../src/ports/log.js';
import { treeCpuSeconds } from '../process-usage.js';
import { CommittedReader } from '../topics.js';
import { monotonicMs } from '../versus/clock.js';
import { withProfiler } from '../versus/profile.js';
import type { Lap } from '../versus/race.js';
import type { CaseName } from './cases.js';
import { RECORDS_PER_ROUND, type EventFeed } from './feed.js';

const WARM_UP_ROUNDS = 20;
/** A job keeps up while its results are no further behind than this. Hopping windows give theirs every ten rounds. */
const MAX_ROUNDS_BEHIND = 15;

export type Services = Addresses & { readonly log: Log };

export interface TrickleJob {
  readonly name: CaseName;
  readonly output: string;
  /** When to give up, by `performance.now()`. */
  readonly deadlineMs: number;
  /** Where its lanes leave their profiles, if they are to take any. */
  readonly profileFolder: string | undefined;
  /** Resolves once all the jobs beside it have come as far. */
  readonly meet: () => Promise<void>;
}

export interface Cost {
  /** Of the pod, until it had caught up. */
  readonly backlogCpuSeconds: number;
  readonly cpuMsPerRound: number;
  /** Of the time. A lane that is never idle takes several rounds at once, and so seems cheaper than it is. */
  readonly busyShare: number;
  readonly stateBytes: number;
  readonly diskBytes: number;
  /** When it was timed. */
  readonly span: Pick<Lap, 'startMs' | 'seconds'>;
}

/** One job on one lane, which is fed a thousand records each second. It may be run again, and goes on from its state. */
export class Trickle {
  private readonly results: CommittedReader;
  private latest = -Infinity;

  constructor(
    private readonly services: Services,
    private readonly feed: EventFeed,
    private readonly job: TrickleJob,
  ) {
    this.results = new CommittedReader(services.log, job.output);
  }

  async measure(rounds: number, flags: readonly string[]): Promise<Cost> {
    const { brokers, redis } = this.services;
    const { name, output, profileFolder } = this.job;
    await this.feed.round;
    const port = await freePort();
    const args = ['--brokers', brokers, '--redis', redis, '--http-port', String(port), ...flags];
    const pod = startJob(['bench/state-cost/jobs.ts', ...args], {
      stdio: ['ignore', 'inherit', 'pipe'],
      env: {
        ...(profileFolder ? withProfiler(process.env, profileFolder) : process.env),
        BENCH_CASE: name,
        BENCH_STORED: `${this.feed.backlog}`,
        BENCH_INPUT: this.feed.topic,
        BENCH_OUTPUT: output,
      },
    });
    const logLines: string[] = [];
    createInterface(pod.child.stderr!).on('line', (line) => logLines.push(line));
    try {
      return await this.time(pod, port, rounds);
    } catch (error) {
      say(`The end of the log of ${name}:\n${lastLines(logLines.join('\n'))}`);
      // A lane that is far behind would take long to stop by itself.
      if (isRunning(pod)) process.kill(-pod.child.pid!, 'SIGKILL');
      throw error;
    } finally {
      await pod.stop();
    }
  }

  private async time(pod: JobProcess, port: number, rounds: number): Promise<Cost> {
    const { feed } = this;
    const cpuSeconds = (): number => treeCpuSeconds(pod.child.pid!);
    const first = feed.count;
    const keepsUp = (): boolean =>
      this.latest >= Math.max(first, feed.count - MAX_ROUNDS_BEHIND * RECORDS_PER_ROUND);
    while (!keepsUp()) await this.round(pod, 'catching up');
    const backlogCpuSeconds = cpuSeconds();
    await this.waitForOthers(pod);
    // A job that has just caught up, or been given less memory, may first merge what it had put off.
    for (let calm = 0; calm < WARM_UP_ROUNDS; calm = keepsUp() ? calm + 1 : 0)
      await this.round(pod, 'warming up');
    const before = await metricsOf(port);
    const [secondsBefore, countBefore, startMs] = [cpuSeconds(), feed.count, monotonicMs()];
    const roundsFed = (): number => (feed.count - countBefore) / RECORDS_PER_ROUND;
    while (roundsFed() < rounds) await this.round(pod, 'being timed');
    const cpuMsPerRound = (1000 * (cpuSeconds() - secondsBefore)) / roundsFed();
    const span = { startMs, seconds: (monotonicMs() - startMs) / 1000 };
    if (!keepsUp()) throw new Error(`it fell behind, ${this.progress}`);
    // The table comes only at the end, which a run that is stopped does not reach.
    say(`${this.job.name}, after ${feed.backlog} records: ${cpuMsPerRound.toFixed(0)} ms`);
    const after = await metricsOf(port);
    await this.waitForOthers(pod);
    const laneSeconds = (label?: string): number =>
      after('lane_seconds_total', label) - before('lane_seconds_total', label);
    return {
      backlogCpuSeconds,
      cpuMsPerRound,
      busyShare: 1 - laneSeconds('activity="idle"') / laneSeconds(),
      stateBytes: after('state_bytes'),
      diskBytes: after('state_bytes', 'tier="disk"'),
      span,
    };
  }

  private async waitForOthers(pod: JobProcess): Promise<void> {
    let hasMet = false;
    void this.job.meet().then(() => (hasMet = true));
    while (!hasMet) await this.round(pod, 'waiting for the other jobs');
  }

  private get progress(): string {
    return this.latest < 0 ? 'with no result yet' : `at record ${this.latest} of ${this.feed.count}`;
  }

  /** Reads the new results, and waits for the end of the feed's round. */
  private async round(pod: JobProcess, phase: string): Promise<void> {
    if (!isRunning(pod)) throw new Error(`it ended with ${await pod.ended} while ${phase}`);
    if (performance.now() > this.job.deadlineMs)
      throw new Error(`its time ran out while ${phase}, ${this.progress}`);
    const text = new TextDecoder();
    for (let isAtEnd = false; !isAtEnd;) {
      isAtEnd = await this.results.poll((records) => {
        const last = records.count > 0 && valueAt(records, records.count - 1);
        if (!last) return;
        const { at } = JSON.parse(text.decode(last)) as { at: number };
        this.latest = Math.max(this.latest, at);
      });
    }
    await this.feed.round;
  }
}

function isRunning({ child }: JobProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

/** The pod's metrics now, as a function that adds up the series with a name and a label. */
async function metricsOf(port: number): Promise<(name: string, label?: string) => number> {
  const lines = (await (await fetch(`http://${LOOPBACK}:${port}/metrics`)).text()).split('\n');
  return (name, label = '') =>
    lines
      .filter((line) => line.startsWith(`gstream_${name}{`) && line.includes(label))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}
