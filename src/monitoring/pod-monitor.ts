import type { AdminLog } from '../ports/log.js';
import type { Logger } from '../ports/logger.js';
import type { Registries } from '../ports/schema-registry.js';
import { systemClock } from '../runtime/system-clock.js';
import { describeFailure } from './collecting/failure.js';
import {
  textReply,
  type HttpServer,
  type HttpSettings,
  type Reply,
  type Route,
} from './serving/http-server.js';
import type { MonitoredPlan } from './collecting/job-map.js';
import { JobObserver } from './job-observer.js';
import { jobRoutes, serveDashboard } from './serving/job-routes.js';
import { describeMixedPlans } from './judging/mixed-plans.js';
import { PodLedger, type LedgerSettings } from './collecting/pod-ledger.js';
import { PrometheusMetrics } from './serving/prometheus.js';
import type { PodIdentity } from './collecting/reports.js';

/*
 * Monitoring has three steps. `collecting` records what lanes do and gathers what pods and Kafka know, `judging` makes
 * a `JobStatus` of that, and `serving` gives it to people and programs.
 *
 * A lane sends its pod a *report* each second. The pod's *ledger* adds those up, and the pod tells the others in a
 * *bulletin*. The *directory* has each pod's latest bulletin, and the *archive* keeps what must outlast the pods.
 */

const GOODBYE_WAIT_MS = 1000;
/** The cause of a failure is worth a longer wait. */
const FAILURE_WAIT_MS = 5000;
/** An open dashboard asks every second. A pod that fails waits this long, so that the page can show why. */
const LAST_LOOK_MS = 3000;
const MAX_WARNINGS = 100;

export interface MonitorSettings extends LedgerSettings {
  readonly identity: PodIdentity;
  readonly version: string;
  readonly isHardware: boolean;
  readonly logger: Logger;
  /** The pod has been told to stop. */
  readonly stop: AbortSignal;
}

/** All of a pod's monitoring. It runs in the supervising process, so a lane never waits for it. */
export class PodMonitor {
  readonly ledger: PodLedger;
  private readonly observer: JobObserver;
  private readonly metrics: PrometheusMetrics;
  private readonly closed = new AbortController();
  private readonly warnings = new Set<string>();
  private mixedPlans: string | undefined;
  private askedAtMs = -Infinity;
  private server: HttpServer | undefined;

  constructor(
    private readonly plan: MonitoredPlan,
    private readonly settings: MonitorSettings,
  ) {
    this.ledger = new PodLedger(settings.identity, settings);
    this.observer = new JobObserver(plan, systemClock, () => this.ledger.report());
    this.metrics = new PrometheusMetrics(plan.name);
    this.ledger.onCommit = (durationMs) => this.metrics.observeCommit(durationMs);
  }

  async listen(http: HttpSettings): Promise<void> {
    const routes = [...jobRoutes(this.observer, () => (this.askedAtMs = Date.now())), ...this.ownRoutes()];
    this.server = await serveDashboard(routes, http, this.settings.logger);
  }

  /** Follows the whole job from here on. */
  observe(log: AdminLog, registries: Registries | undefined): void {
    const { observer } = this;
    observer.connect(log, registries);
    const afterExchange = (): void => {
      if (observer.warning !== null) this.warnOnce(observer.warning);
      this.logMixedPlans();
    };
    void observer.follow(this.closed.signal, (message) => this.warnOnce(message), afterExchange);
  }

  /** The pod is about to end because of this error. Call `close` next. */
  failed(error: unknown): void {
    this.ledger.failed(describeFailure(error, this.plan));
  }

  async close(): Promise<void> {
    const hasFailed = this.ledger.report().failure !== undefined;
    this.closed.abort();
    if (!hasFailed) {
      const asked = this.settings.stop.aborted;
      this.ledger.note(
        'stopped',
        asked ? 'Stopped, as it was asked to.' : 'Ended by itself; its log says why.',
      );
    }
    const said = new AbortController();
    void this.observer.sayGoodbye().then(() => said.abort());
    const isWatched = hasFailed && Date.now() - this.askedAtMs < LAST_LOOK_MS;
    await Promise.all([
      systemClock.sleep(hasFailed ? FAILURE_WAIT_MS : GOODBYE_WAIT_MS, said.signal),
      isWatched && systemClock.sleep(LAST_LOOK_MS),
    ]);
    this.server?.close();
  }

  private logMixedPlans(): void {
    const { logger } = this.settings;
    const mixed = describeMixedPlans(this.observer.pods);
    if (mixed === this.mixedPlans || this.observer.isCutOff) return;
    if (mixed) logger.warn({}, mixed);
    else logger.info({}, "the job's live pods all run one plan again");
    this.mixedPlans = mixed;
  }

  private warnOnce(message: string): void {
    if (this.warnings.has(message) || this.closed.signal.aborted) return;
    if (this.warnings.size >= MAX_WARNINGS) this.warnings.clear();
    this.warnings.add(message);
    this.settings.logger.warn({}, `${message} The job itself is not affected.`);
  }

  private ownRoutes(): [string, Route][] {
    return [
      ['/healthz', { isOpen: true, answer: () => this.health() }],
      ['/readyz', { isOpen: true, answer: () => this.readiness() }],
      ['/metrics', { answer: () => this.scrape() }],
    ];
  }

  /** The reply names no stage, because this route needs no token. */
  private health(): Reply {
    const lane = this.ledger.report().lanes.findIndex(({ state }) => state === 'stuck');
    return lane < 0
      ? textReply(200, 'ok')
      : textReply(503, `Lane ${lane} is stuck. "gstream status" says in what.`);
  }

  /** Readiness depends neither on other pods nor on having tasks. Either could make a rollout wait for itself. */
  private readiness(): Reply {
    if (this.settings.stop.aborted || this.closed.signal.aborted) return textReply(503, 'stopping');
    return this.ledger.hasStarted ? textReply(200, 'ok') : textReply(503, 'starting');
  }

  private async scrape(): Promise<Reply> {
    const { observer, metrics } = this;
    const { version, isHardware } = this.settings;
    const [pod, job] = [this.ledger.report(), observer.status()];
    const body = await metrics.render({ pod, job, isCutOff: observer.isCutOff, version, isHardware });
    return { type: metrics.contentType, body };
  }
}
