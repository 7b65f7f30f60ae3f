import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { GStreamError, messageOf } from '../../data/errors.js';
import type { Credential } from '../../ports/schema-registry.js';
import { tlsOptions, tlsProblem, type TlsSettings } from '../tls.js';

export interface Credentials {
  readonly scheme: 'Basic' | 'Bearer';
  /** `user:password`, or a token. */
  readonly secret: Credential;
}

export interface RegistrySettings {
  /** Of one registry. */
  readonly urls: readonly URL[];
  readonly credentials?: Credentials;
  /** Confluent Cloud's ids of the registry and of the identity pool, which it needs beside an OAuth token. */
  readonly logicalCluster?: string;
  readonly identityPool?: string;
  readonly tls?: TlsSettings;
  /** For one request. No further round of tries begins after this either. */
  readonly timeoutMs?: number;
}

/** An answer that trying again would not change. */
export interface Reply {
  readonly status: number;
  /** Empty unless the answer is a JSON object. */
  readonly body: Readonly<Record<string, unknown>>;
  /** The status, with the registry's own words. It holds no secret. */
  readonly summary: string;
}

const CONTENT_TYPE = 'application/vnd.schemaregistry.v1+json';
const DEFAULT_TIMEOUT_MS = 10_000;
/** Before each round of tries at every address. */
const PAUSES_MS = [0, 100, 400];
const MAX_REPLY_BYTES = 16 * 2 ** 20;
const MAX_QUOTED_CHARACTERS = 1000;

/** Requests to a registry, at whichever of its addresses answers. */
export class Transport {
  private readonly timeoutMs: number;
  /** The address that answered last. */
  private preferred = 0;
  /** From a `Retry-After`. */
  private quietUntilMs = 0;

  constructor(private readonly settings: RegistrySettings) {
    for (const id of [settings.logicalCluster, settings.identityPool]) {
      if (id === undefined || /^[!-~]+$/.test(id)) continue;
      const problem = `The registry's logical cluster and identity pool are ids, such as lsrc-abc123 and pool-Ab1, not ${JSON.stringify(id)}.`;
      throw new GStreamError('INVALID_OPTION', problem);
    }
    this.timeoutMs = settings.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  /** The registry's name, as the first words of a message. */
  get name(): string {
    return `The schema registry at ${this.settings.urls.map(baseOf).join(', ')}`;
  }

  /** A POST if there is a body. Rides out brief faults, then fails with REGISTRY_UNAVAILABLE. */
  async send(path: string, body?: object): Promise<Reply> {
    const { urls } = this.settings;
    const giveUpAtMs = Date.now() + this.timeoutMs;
    let fault = '';
    for (const pauseMs of PAUSES_MS) {
      if (Date.now() >= giveUpAtMs) break;
      const waitMs = Math.max(pauseMs, this.quietUntilMs - Date.now());
      if (waitMs > 0) await sleep(waitMs);
      const first = this.preferred;
      for (let tried = 0; tried < urls.length; tried++) {
        const index = (first + tried) % urls.length;
        const outcome = await this.tryAt(urls[index], path, body);
        if (typeof outcome !== 'string') {
          this.preferred = index;
          return outcome;
        }
        fault = outcome;
      }
    }
    throw new GStreamError('REGISTRY_UNAVAILABLE', `${this.name} is unavailable: ${fault}.`);
  }

  refusal(problem: string): GStreamError {
    return new GStreamError('REGISTRY_REFUSED', `${this.name} ${problem}`);
  }

  /** A string is a fault that may pass. */
  private async tryAt(url: URL, path: string, body: object | undefined): Promise<Reply | string> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    const { authorization, hidden } = authorize(this.settings.credentials);
    try {
      const response = await this.request(new URL(baseOf(url) + path), authorization, body, signal);
      const reply = replyOf(response.statusCode ?? 0, await this.textOf(response), hidden);
      const { status, summary } = reply;
      if (status === 401) throw this.refusal(this.describeUnauthorized(summary));
      if (status < 500 && status !== 408 && status !== 429) return reply;
      const quietMs = 1000 * Number(response.headers['retry-after']);
      if (quietMs > 0) this.quietUntilMs = Date.now() + Math.min(quietMs, this.timeoutMs);
      return `it answered ${summary}`;
    } catch (error) {
      if (error instanceof GStreamError) throw error;
      const problem = tlsProblem(error, 'registry');
      if (problem !== undefined) throw this.refusal(problem);
      if (signal.aborted) return `no answer in ${this.timeoutMs} ms`;
      return (error as NodeJS.ErrnoException).code ?? messageOf(error);
    }
  }

  private request(
    url: URL,
    authorization: string | undefined,
    body: object | undefined,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const { logicalCluster, identityPool } = this.settings;
    const headers = {
      accept: `${CONTENT_TYPE}, application/json`,
      ...(body && { 'content-type': CONTENT_TYPE }),
      ...(authorization !== undefined && { authorization }),
      ...(logicalCluster !== undefined && { 'target-sr-cluster': logicalCluster }),
      ...(identityPool !== undefined && { 'confluent-identity-pool-id': identityPool }),
    };
    // Requests are rare, so no connection is kept.
    const options = { method: body ? 'POST' : 'GET', headers, signal, agent: false };
    return new Promise((resolve, reject) => {
      const request =
        url.protocol === 'https:'
          ? httpsRequest(url, { ...tlsOptions(this.settings.tls ?? {}), ...options }, resolve)
          : httpRequest(url, options, resolve);
      request.on('error', reject).end(body && JSON.stringify(body));
    });
  }

  private async textOf(response: IncomingMessage): Promise<string> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_REPLY_BYTES) throw this.refusal('sent an answer of more than 16 MiB. Check its URL.');
    }
    return Buffer.concat(chunks).toString();
  }

  private describeUnauthorized(summary: string): string {
    const { credentials } = this.settings;
    if (!credentials)
      return `wants credentials (${summary}). Give --registry-username with --registry-password-file, or --registry-token-file.`;
    const { origin } = credentials.secret;
    return credentials.scheme === 'Basic'
      ? `refused the user name and password (${summary}). Check the name, and ${origin}.`
      : `refused the token (${summary}). Check ${origin}, and that it has not expired. Confluent Cloud also needs --registry-logical-cluster and --registry-identity-pool.`;
  }
}

/** Read for each request, so that a secret's file can be replaced. `hidden` are the forms that no message may hold. */
function authorize(credentials: Credentials | undefined): { authorization?: string; hidden: string[] } {
  if (!credentials) return { hidden: [] };
  const { scheme, secret } = credentials;
  const text = secret.reveal();
  const isBasic = scheme === 'Basic';
  const sent = isBasic ? Buffer.from(text).toString('base64') : text.trim();
  if (isBasic ? !text.includes(':') : !/^[!-~]+$/.test(sent)) {
    const form = isBasic ? 'a user, a colon and a password' : 'one token, with no spaces';
    throw new GStreamError('INVALID_OPTION', `${secret.origin} must hold ${form}.`);
  }
  const hidden = isBasic ? [sent, text.slice(text.indexOf(':') + 1)] : [sent];
  return { authorization: `${scheme} ${sent}`, hidden: hidden.filter((form) => form !== '') };
}

function replyOf(status: number, text: string, hidden: readonly string[]): Reply {
  const body = objectIn(text);
  if (typeof body.message !== 'string') return { status, body, summary: String(status) };
  const message = hidden.reduce((rest, form) => rest.replaceAll(form, '***'), body.message);
  return { status, body, summary: `${status}, "${message.slice(0, MAX_QUOTED_CHARACTERS)}"` };
}

export function baseOf({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/+$/, '');
}

function objectIn(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};
  } catch {
    return {};
  }
}
