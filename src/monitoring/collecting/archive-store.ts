import type { Clock } from '../../ports/clock.js';
import type { AdminLog } from '../../ports/log.js';
import { JobTopic } from '../../runtime/cluster/job-topic.js';
import { EMPTY_ARCHIVE, mergeArchives, type Archive } from './archive.js';
import { parseArchive, printArchive } from './bulletin-format.js';
import { StatusTopic } from './status-topic.js';
import type { SavepointRecord } from '../status.js';

interface Kafka {
  readonly log: AdminLog;
  readonly clock: Clock;
}

/** Keeps a job's archive in its job topic, where it stays until a reset. The status topic forgets in half an hour. */
export class ArchiveStore {
  readonly jobTopic: JobTopic;
  private hasLoaded = false;

  constructor(
    private readonly kafka: Kafka,
    job: string,
  ) {
    this.jobTopic = new JobTopic(kafka, job);
  }

  /** The first call that finds the job returns the stored archive. Later calls return an empty one. */
  async load(): Promise<Archive> {
    const { jobTopic } = this;
    if (this.hasLoaded || !(await this.kafka.log.partitionCount(jobTopic.topic))) return EMPTY_ARCHIVE;
    await jobTopic.catchUp();
    this.hasLoaded = jobTopic.incarnation !== undefined;
    return parseArchive(jobTopic.archive ?? null) ?? EMPTY_ARCHIVE;
  }

  /**
   * Does nothing before `load` has succeeded, as it would overwrite the stored archive. Returns whether it stored this
   * one.
   */
  async save(archive: Archive): Promise<boolean> {
    if (this.hasLoaded) await this.kafka.log.append(this.jobTopic.archiveWrite(printArchive(archive)));
    return this.hasLoaded;
  }
}

/** Adds a savepoint, or a failed attempt at one, to the history of a job that is running or stopped. */
export async function recordSavepoint(kafka: Kafka, job: string, savepoint: SavepointRecord): Promise<void> {
  const news = { ...EMPTY_ARCHIVE, savepoints: [savepoint] };
  const store = new ArchiveStore(kafka, job);
  // Pods read the stored archive only as they start.
  if (await store.save(mergeArchives(await store.load(), news)))
    await new StatusTopic(kafka.log, job).publish(printArchive(news));
}
