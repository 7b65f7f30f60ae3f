import { GStreamError } from '../../../../src/data/errors.js';
import type { ProfiledAssignment, ProfiledMembership } from '../../../../src/ports/job-log.js';
import type { GroupSpec, TopicPartition } from '../../../../src/ports/log.js';
import type { Broker } from './broker.js';
import type { Group, Joined } from './group.js';
import type { Host } from './host.js';

const HEARTBEATS_PER_SESSION = 4;

export class SimulatedMembership implements ProfiledMembership {
  mustRejoin = true;
  private generationId = 0;
  private readonly group: Group;
  private readonly left = new AbortController();

  constructor(
    private readonly broker: Broker,
    private readonly host: Host,
    private readonly spec: GroupSpec,
  ) {
    this.group = broker.group(spec.group);
    void this.beat();
  }

  join(owned: readonly TopicPartition[], profile = ''): Promise<ProfiledAssignment> {
    this.mustRejoin = true;
    return new Promise((resolve, reject) => {
      const onLeft = (): void => reject(new GStreamError('FENCED', 'The member has left.'));
      this.left.signal.addEventListener('abort', onLeft);
      void this.joinAndSync(owned, profile)
        .then(resolve, reject)
        .finally(() => this.left.signal.removeEventListener('abort', onLeft));
    });
  }

  async leave(): Promise<void> {
    this.left.abort();
    await this.host
      .call(this.broker, 'leave', () => this.group.remove(this.host.name))
      .catch(() => undefined);
  }

  private async joinAndSync(owned: readonly TopicPartition[], profile: string): Promise<ProfiledAssignment> {
    const { broker, host, spec, group } = this;
    const memberId = host.name;
    while (!this.left.signal.aborted) {
      const { generationId, members, profiles } = await host.request<Joined>(broker, 'join', (reply) =>
        group.join(spec, { memberId, owned, profile }, reply),
      );
      const generation = { group: spec.group, memberId, generationId };
      const assignments = members && (await spec.assign(members));
      const partitions = await host.request<TopicPartition[] | undefined>(broker, 'sync', (reply) =>
        group.sync(generation, assignments, reply),
      );
      if (!partitions) continue;
      [this.generationId, this.mustRejoin] = [generationId, false];
      return { generation, partitions, profiles };
    }
    throw new GStreamError('FENCED', 'The member has left.');
  }

  private async beat(): Promise<void> {
    const { broker, host, spec, group } = this;
    while (!this.left.signal.aborted) {
      const generation = { group: spec.group, memberId: host.name, generationId: this.generationId };
      const mayGoOn = await host
        .call(broker, 'heartbeat', () => group.heartbeat(generation))
        .catch(() => true);
      if (!mayGoOn && generation.generationId === this.generationId) this.mustRejoin = true;
      await host.sleep(spec.sessionTimeoutMs / HEARTBEATS_PER_SESSION);
    }
  }
}
