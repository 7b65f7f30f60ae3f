import { setMaxListeners } from 'node:events';
import { GStreamError } from '../../data/errors.js';
import type { Logger } from '../../ports/logger.js';
import { addressName, type Address } from '../address.js';
import {
  brokerError,
  checkCode,
  Denied,
  TransientFault,
  retry,
  throwWorst,
  TransactionEnding,
} from './faults.js';
import { findCoordinatorRequest, type Coordinated } from './protocol/admin.js';
import { Code } from './protocol/common.js';
import { topicOperationsRequest } from './protocol/security.js';
import type { Request } from './protocol/request.js';
import { aclArguments, aclFor, principalOf, type ResourceKind } from './security/acls.js';
import { diagnoseHangUp } from './security/diagnose.js';
import { Login } from './security/login.js';
import type { KafkaSecurity } from './security/settings.js';
import type { Client } from './transport/connection.js';
import { ConnectionPool } from './transport/connection-pool.js';
import { Throttles } from './transport/throttles.js';

const CONNECT_PATIENCE_MS = 2000;

export type ResourceNames = Partial<Record<ResourceKind, string>>;

function coordinatedName({ kind, id }: Coordinated): string {
  return `${kind} "${id}"`;
}

/** The brokers and their coordinators. Only `connect` and `retry` try anything twice. */
export class Cluster {
  readonly client: Client;
  readonly throttles: Throttles;
  readonly connections: ConnectionPool;
  private readonly closing = new AbortController();
  private readonly coordinators = new Map<string, Address>();
  private readonly explained = new WeakSet<Denied>();
  /** The brokers to ask, best first. */
  private contacts: readonly Address[];

  constructor(
    private readonly seeds: readonly Address[],
    clientId: string,
    { tls, sasl }: KafkaSecurity,
    readonly logger: Logger,
  ) {
    // Every call that is backing off listens, and Node prints a warning beyond ten.
    setMaxListeners(0, this.closed);
    this.throttles = new Throttles(clientId, this.closed);
    this.client = {
      id: clientId,
      tls,
      login: sasl && new Login(sasl, this.closed),
      throttles: this.throttles,
    };
    this.connections = new ConnectionPool(this.client, this.closed);
    this.contacts = seeds;
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  async connect(): Promise<void> {
    const reachAny = (): Promise<Address> =>
      Promise.any(this.seeds.map((seed) => this.greet(seed))).catch((cause: AggregateError) => {
        const faults = cause.errors as TransientFault[];
        throwWorst(faults.filter((fault) => !(fault instanceof TransientFault)));
        const reasons = [...new Set(faults.map(({ message }) => message))].join(', ');
        throw new TransientFault(reasons, { cause, remedy: faults.find(({ remedy }) => remedy)?.remedy });
      });
    this.setContacts([await retry(this.closed, reachAny, CONNECT_PATIENCE_MS), ...this.seeds]);
  }

  /** Turns a denial into a message that names the ACL, if `names` has its resource. Other errors pass. */
  explain<E>(error: E, apiName: string, names: ResourceNames): E | Denied {
    if (!(error instanceof Denied) || this.explained.has(error)) return error;
    const name = names[error.kind];
    if (name === undefined) return error;
    const principal = principalOf(this.client.login, this.client.tls);
    const acl = aclFor(apiName, error.kind, name);
    const denied = new Denied(
      error.kind,
      `Kafka does not allow ${principal} to ${acl.operations[0]} the ${error.kind} "${name}". ` +
        '"gstream provision" lists all that a job needs; this ACL is granted by: ' +
        `kafka-acls.sh --bootstrap-server BROKER ${aclArguments(principal, acl)}`,
    );
    this.explained.add(denied);
    return denied;
  }

  /** `checkCode` for an answer about one topic. */
  checkTopicCode(apiName: string, topic: string, code: number, detail?: string | null): void {
    if (code !== Code.NONE)
      throw this.explain(brokerError(code, `topic "${topic}"`, detail), apiName, { topic });
  }

  retry<T>(attempt: () => Promise<T>): Promise<T> {
    return retry(this.closed, attempt);
  }

  /** The seeds stay, in case every broker comes back at another address. */
  learnBrokers(brokers: readonly Address[]): void {
    const current = new Set([...brokers, ...this.seeds].map(addressName));
    this.setContacts([...this.contacts.filter((contact) => current.has(addressName(contact))), ...brokers]);
  }

  /** Runs `work` against some broker, and turns to another one after a transient fault. */
  async withAnyBroker<T>(work: (address: Address) => Promise<T>): Promise<T> {
    const [contact] = this.contacts;
    try {
      return await work(contact);
    } catch (error) {
      if (error instanceof TransientFault && this.contacts[0] === contact) {
        this.contacts = [...this.contacts.slice(1), contact];
      }
      throw error;
    }
  }

  /** Sends to the coordinator, and looks it up afresh after a failure, of `check` too. */
  async askCoordinator<Response>(
    subject: Coordinated,
    request: Request<Response>,
    check: (response: Response, resource: string) => void,
    connections = this.connections,
  ): Promise<Response> {
    const name = coordinatedName(subject);
    try {
      const address = this.coordinators.get(name) ?? (await this.findCoordinator(subject));
      this.coordinators.set(name, address);
      const response = await connections.send(address, request);
      check(response, name);
      return response;
    } catch (error) {
      if (!(error instanceof TransactionEnding)) this.coordinators.delete(name);
      throw this.explain(error, request.apiName, { [subject.kind]: subject.id });
    }
  }

  close(): void {
    this.closing.abort(new GStreamError('LOG_UNAVAILABLE', 'The connection to Kafka has been closed.'));
  }

  private async greet(seed: Address): Promise<Address> {
    try {
      // A broker that wants a login hangs up only at the first real request.
      await this.connections.send(seed, topicOperationsRequest([]));
      return seed;
    } catch (error) {
      if (error instanceof TransientFault && error.isHangUp) await diagnoseHangUp(seed, this.client);
      throw error;
    }
  }

  private findCoordinator(subject: Coordinated): Promise<Address> {
    return this.withAnyBroker(async (address) => {
      const { errorCode, coordinator } = await this.connections.send(
        address,
        findCoordinatorRequest(subject),
      );
      checkCode(errorCode, coordinatedName(subject));
      return coordinator;
    });
  }

  private setContacts(contacts: readonly Address[]): void {
    this.contacts = [...new Map(contacts.map((contact) => [addressName(contact), contact])).values()];
  }
}

/** The `check` for a response with one error code, of which the `expected` ones are no failure. */
export function accept(...expected: number[]): (response: { errorCode: number }, resource: string) => void {
  return ({ errorCode }, resource) => {
    if (!expected.includes(errorCode)) checkCode(errorCode, resource);
  };
}
