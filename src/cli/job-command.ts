/**
 * What the commands of `gstream` share. A *job command* takes a job's file as its first argument. Every *flag* can also
 * be given as a variable. A command's *resources* are the connections and devices that it opens, and that are closed
 * when it ends.
 */
import { Command, type Option } from 'commander';
import { OutputClosedError } from '../connectors/file/line-writer.js';
import { GStreamError, hasCode } from '../data/errors.js';
import { explainFailedAllocation } from '../runtime/out-of-memory.js';
import { isDurable, readsKafka, type Plan } from '../topology/plan.js';
import { createLogger, type LogOptions } from './logger.js';
import { jobOptions, type JobOptions } from './options.js';
import { Resources } from './resources.js';

export interface Invocation<O> {
  readonly jobPath: string;
  readonly plan: Plan;
  readonly options: O;
  /** The command's arguments after the job. */
  readonly rest: readonly string[];
  readonly resources: Resources;
  /** Aborts at the first SIGINT or SIGTERM. */
  readonly stop: AbortSignal;
}

export type BareInvocation<O> = Pick<Invocation<O>, 'options' | 'resources' | 'stop'>;

/** A command whose first argument is a job, which `withoutJob` makes optional. */
export function jobCommand<O extends JobOptions>(
  name: string,
  options: readonly Option[],
  action: (invocation: Invocation<O>) => Promise<void>,
  withoutJob?: (invocation: BareInvocation<O>) => Promise<void>,
): Command {
  const command = new Command(name).argument(
    withoutJob ? '[job]' : '<job>',
    "the job's TypeScript or SQL file",
  );
  for (const option of [...options, ...jobOptions()]) command.addOption(option);
  return withResources(command, async (resources) => {
    if (withoutJob && command.args.length === 0)
      return withoutJob({ options: command.opts<O>(), resources, stop: stopSignal() });
    const [jobPath, ...rest] = command.args;
    const { param, scratch } = command.opts<O & { readonly scratch?: boolean }>();
    const plan = await resources.loadPlan(jobPath, param, scratch);
    if (plan.brokers && command.getOptionValueSource('brokers') === 'default') {
      command.setOptionValue('brokers', plan.brokers);
    }
    await action({ jobPath, plan, options: command.opts<O>(), rest, resources, stop: stopSignal() });
  });
}

/** Sets the action of a command that has the log's options. A failure that we can explain is one log line and status 1. */
export function withResources(command: Command, action: (resources: Resources) => Promise<void>): Command {
  return command.action(async () => {
    const values = command.opts<LogOptions>();
    const logger = createLogger(values);
    const resources = new Resources(logger);
    try {
      await action(resources);
    } catch (thrown) {
      const error = explainFailedAllocation(thrown);
      if (error instanceof OutputClosedError) return;
      // In a line of JSON, a caret would no longer stand under its mistake.
      const showsPlace = hasCode(error, 'INVALID_JOB') && /\^$/m.test(error.message);
      if (showsPlace && values.logFormat !== 'json') process.stderr.write(`${error.message}\n`);
      else if (error instanceof GStreamError) logger.error({ code: error.code }, error.message);
      else logger.error({ err: error }, 'GStream failed unexpectedly. Please report this as a bug.');
      process.exitCode = 1;
    } finally {
      await resources.close();
    }
  });
}

export function requireKafka(plan: Plan, what: string): void {
  if (!isDurable(plan))
    throw new GStreamError(
      'INVALID_OPTION',
      `The job ${plan.name} ${readsKafka(plan) ? 'is a bounded scan or a scratch run,' : 'reads no topic'} and stores nothing, so ${what} does not apply to it.`,
    );
}

/** Some launchers pass a signal on to a process that has had it already, so only a later one forces an exit. */
const REPEAT_AFTER_MS = 1000;

function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const signals = ['SIGINT', 'SIGTERM'] as const;
  const onSignal = (): void => {
    controller.abort();
    setTimeout(() => signals.forEach((signal) => process.off(signal, onSignal)), REPEAT_AFTER_MS).unref();
  };
  for (const signal of signals) process.on(signal, onSignal);
  return controller.signal;
}
