/**
 * A *scratch run* takes a job through one process and stores nothing: it has no checkpoints, no internal topics and no
 * consumer group. Every job whose input ends runs this way, and `--scratch` asks it of any other. A *feed* reads one of
 * its sources.
 */
import { listFiles, type ListedFile } from '../../connectors/file/list-files.js';
import { replacedFiles } from '../../connectors/file/partition-writer.js';
import { ProgressLine } from '../../connectors/file/progress-line.js';
import { refuseOverwrite } from '../../connectors/file/same-file.js';
import type { Log } from '../../ports/log.js';
import type { Logger } from '../../ports/logger.js';
import type { Metrics } from '../../ports/metrics.js';
import { isTopic, type Location } from '../../topology/locations.js';
import { isPartitioned } from '../../topology/partitioned-files.js';
import { destinationsOf, isBounded, topicsOf, type SourceStage } from '../../topology/plan.js';
import { BoundedRun } from '../bounded-run.js';
import { isTransient, persist } from '../cluster/services.js';
import { countPartitions } from '../cluster/topics.js';
import { checkTables } from '../databases/check-tables.js';
import { DirectDelivery } from '../databases/direct-delivery.js';
import { withLookups } from '../databases/lookups.js';
import type { Engine } from '../dataflow/engine.js';
import type { Output } from '../dataflow/outbox.js';
import { FileDestinations, topicWrites } from '../dataflow/sink/destinations.js';
import type { Topics } from '../dataflow/sink/sink-writer.js';
import { systemClock } from '../system-clock.js';
import { runFeeds, type Feed } from './feed.js';
import { FileFeed } from './file-feed.js';
import { GeneratedFeed } from './generated-feed.js';
import { IdleFeeds } from './idle-feeds.js';
import { TopicFeed, type TopicReading } from './topic-feed.js';

const TRANSACTION_TIMEOUT_MS = 60_000;

type Deliver = (outputs: readonly Output[]) => Promise<void>;

export interface KafkaAccess extends TopicReading {
  readonly transactionalId: string;
}

export interface ScratchServices {
  /** Needed only by a job that reads or writes topics. */
  readonly kafka?: KafkaAccess;
  readonly logger: Logger;
  /** Takes what would go to standard output, and has the terminal to itself. */
  readonly show?: (output: Output) => void;
}

/** Runs until the input ends, or the job's LIMIT is reached. After `stop`, open windows stay unfired. */
export async function runScratch(
  engine: Engine,
  services: ScratchServices,
  stop: AbortSignal,
): Promise<void> {
  const waiting = { clock: systemClock, logger: services.logger };
  const databases = new DirectDelivery(engine, waiting, stop);
  try {
    await checkTables(engine.plan, engine.databaseAccessOf, waiting, stop);
    await withLookups(engine, waiting, stop, (connected) =>
      runConnected(connected, services, databases, stop),
    );
  } catch (error) {
    if (!stop.aborted || !isTransient(error)) throw error;
  } finally {
    await databases.close();
  }
}

async function runConnected(
  engine: Engine,
  services: ScratchServices,
  databases: DirectDelivery,
  stop: AbortSignal,
): Promise<void> {
  const { plan } = engine;
  const { kafka, logger, show } = services;
  const destinations = destinationsOf(plan);
  const files = new FileDestinations(plan, isBounded(plan) ? 'replace' : 'append');
  const inputs = await Promise.all(plan.sources.map(filesOf));
  await refuseOverwrite(
    inputs.flat().map(({ path }) => path),
    (await Promise.all(destinations.map(filesWrittenAt))).flat(),
  );
  const progress = new ProgressLine(inputs.flat(), show ? undefined : process.stderr, () =>
    systemClock.nowMs(),
  );
  const topics = kafka && (await openTopics(kafka, topicsOf(destinations)));
  const deliver: Deliver = async (results) => {
    const outputs = [...results, ...(await databases.write(results))];
    const printed = outputs.filter(({ to }) => to.kind === 'stdout');
    if (process.stdout.isTTY && printed.length > 0) progress.clear();
    if (show) printed.forEach(show);
    await files.write(show ? outputs.filter((output) => !printed.includes(output)) : outputs);
    await files.markFolders(systemClock.nowMs(), (stage) => run.watermarkOf(stage));
    await topics?.deliver(outputs);
  };
  const reading = new AbortController();
  const endReading = (): void => reading.abort();
  stop.addEventListener('abort', endReading);
  if (stop.aborted || plan.rowLimit === 0) endReading();
  const metrics = watchingLimit(engine, endReading);
  const run = new BoundedRun({ ...engine, metrics }, { clock: systemClock, logger, deliver });
  const topicFeeds: TopicFeed[] = [];
  const idleness = new IdleFeeds(plan, topicFeeds);
  const feeds = plan.sources.map((source): Feed => {
    const { location } = source.spec;
    if ('generator' in location) return new GeneratedFeed(source, location.generator);
    if (!isTopic(location))
      return new FileFeed(source, inputs[source.index], { engine, progress, logger }, reading.signal);
    const feed = new TopicFeed(source, engine, kafka as KafkaAccess, idleness, reading.signal);
    topicFeeds.push(feed);
    return feed;
  });
  try {
    if (kafka) await persist({ clock: systemClock, logger: kafka.logger }, stop, () => run.open(topics));
    for (const feed of topicFeeds) await feed.open();
    await runFeeds(plan, run, feeds, reading.signal);
    if (stop.aborted) return;
    // A job that had nothing to read must still replace its files.
    await files.write([]);
    await files.finish();
  } finally {
    progress.clear();
    stop.removeEventListener('abort', endReading);
    endReading();
    await Promise.all(feeds.map((feed) => feed.close()));
    await run.release();
    await files.close();
  }
}

async function filesOf({ spec: { location } }: SourceStage): Promise<ListedFile[]> {
  if (location.kind === 'file') return listFiles(location.path);
  return location.kind === 'stdin' ? listFiles(undefined) : [];
}

async function filesWrittenAt(location: Location): Promise<string[]> {
  if (isPartitioned(location)) return replacedFiles(location);
  return location.kind === 'file' ? [location.path] : [];
}

/** The engine's metrics, which also call `onReached` once the job has given all the rows that it ever can. */
function watchingLimit({ plan, metrics }: Engine, onReached: () => void): Metrics {
  let { rowLimit: remaining = Infinity } = plan;
  return {
    watch: metrics.watch,
    noteBadRecord: metrics.noteBadRecord?.bind(metrics),
    add(counter, amount) {
      metrics.add(counter, amount);
      if (counter === 'recordsOut' && (remaining -= amount) <= 0) onReached();
    },
  };
}

async function openTopics(
  { log, transactionalId }: { readonly log: Log; readonly transactionalId: string },
  topics: readonly string[],
): Promise<(Topics & { deliver: Deliver }) | undefined> {
  if (topics.length === 0) return undefined;
  const partitionCounts = await countPartitions(log, topics);
  const producer = await log.producer(transactionalId, TRANSACTION_TIMEOUT_MS);
  const deliver: Deliver = async (outputs) => {
    const writes = topicWrites(outputs, partitionCounts);
    if (writes.length === 0) return;
    await producer.send(writes);
    await producer.commit();
  };
  return { framer: log.framer, partitionCounts, deliver };
}
