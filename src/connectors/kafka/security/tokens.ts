import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { GStreamError, messageOf } from '../../../data/errors.js';
import { Secret } from '../../secret.js';
import { tlsOptions, tlsProblem } from '../../tls.js';
import { TransientFault } from '../faults.js';
import type { TokenEndpoint } from './settings.js';

const TIMEOUT_MS = 5000;
const MAX_ANSWER_BYTES = 1 << 20;
/** For a token that does not say. */
const ASSUMED_LIFETIME_MS = 60_000;
/** How long an old token serves again after a failure to renew it. */
const RENEW_AGAIN_MS = 1000;

export type TokenSource = () => Promise<string>;

export function tokenSourceOf(token: Secret | TokenEndpoint, closed: AbortSignal): TokenSource {
  if (token instanceof Secret) return () => Promise.resolve(token).then(readToken);
  const client = new TokenClient(token, closed);
  return () => client.token();
}

/** What a JWT says of itself, unverified; nothing for any other token. */
export function claimsOf(token: string): { sub?: string; exp?: number } {
  const { sub, exp } = parseObject(Buffer.from(token.split('.').at(1) ?? '', 'base64url').toString());
  return { sub: typeof sub === 'string' ? sub : undefined, exp: typeof exp === 'number' ? exp : undefined };
}

function parseObject(json: string): Partial<Record<string, unknown>> {
  try {
    return { ...(JSON.parse(json) as object) };
  } catch {
    return {};
  }
}

/** Whoever renews the file may be late, or halfway through writing it. */
function readToken(secret: Secret): string {
  const token = secret.reveal().trim();
  const hasExpired = (claimsOf(token).exp ?? Infinity) * 1000 <= Date.now();
  if (token !== '' && !hasExpired) return token;
  throw new TransientFault(`the token in ${secret.origin} ${hasExpired ? 'has expired' : 'is empty'}`, {
    remedy: 'Renew it.',
  });
}

class TokenClient {
  private readonly url: URL;
  /** Without a login or a query, for messages. */
  private readonly name: string;
  private held?: { readonly token: string; renewAtMs: number; readonly endMs: number };
  private renewing?: Promise<string>;

  constructor(
    private readonly endpoint: TokenEndpoint,
    private readonly closed: AbortSignal,
  ) {
    if (!/^https?:\/\//i.test(endpoint.url) || !URL.canParse(endpoint.url))
      throw new GStreamError(
        'INVALID_OPTION',
        "The token endpoint's URL is malformed. Give https://HOST/PATH.",
      );
    this.url = new URL(endpoint.url);
    this.name = `token endpoint ${this.url.origin}${this.url.pathname}`;
  }

  async token(): Promise<string> {
    const { held } = this;
    if (held && Date.now() < held.renewAtMs) return held.token;
    try {
      return await (this.renewing ??= this.renew().finally(() => (this.renewing = undefined)));
    } catch (error) {
      if (!(error instanceof TransientFault) || !held || Date.now() + RENEW_AGAIN_MS >= held.endMs)
        throw error;
      held.renewAtMs = Date.now() + RENEW_AGAIN_MS;
      return held.token;
    }
  }

  private async renew(): Promise<string> {
    const askedMs = Date.now();
    const { status, body } = await this.post().catch((error: unknown) => {
      if (error instanceof GStreamError) throw error;
      const problem = tlsProblem(error, 'kafka-oauth');
      if (problem) throw new GStreamError('LOG_REFUSED', `The ${this.name} ${problem}`);
      throw this.outage((error as NodeJS.ErrnoException).code ?? messageOf(error));
    });
    if (status >= 500 || status === 408 || status === 429) throw this.outage(`HTTP ${status}`);
    const { access_token: token, expires_in: seconds, error } = parseObject(body);
    if (status !== 200 || typeof token !== 'string' || token === '') {
      // Only the standard code is quoted: a description might repeat what we sent.
      const code = typeof error === 'string' && /^[a-z]+(_[a-z]+)+$/.test(error) ? `, ${error}` : '';
      throw new GStreamError(
        'LOG_REFUSED',
        `The ${this.name} gave the client "${this.endpoint.clientId}" no token (HTTP ${status}${code}). ` +
          `Check the URL, the client's id, its scope and ${this.endpoint.clientSecret.origin}.`,
      );
    }
    const ends = [askedMs + Number(seconds) * 1000, Number(claimsOf(token).exp) * 1000].filter(
      Number.isFinite,
    );
    const endMs = ends.length > 0 ? Math.min(...ends) : askedMs + ASSUMED_LIFETIME_MS;
    this.held = { token, renewAtMs: (askedMs + endMs) / 2, endMs };
    return token;
  }

  private async post(): Promise<{ status: number; body: string }> {
    const { clientId, clientSecret, scope, ca } = this.endpoint;
    const form = new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) });
    const login = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret.reveal())}`);
    const request = (this.url.protocol === 'https:' ? httpsRequest : httpRequest)(this.url, {
      method: 'POST',
      agent: false,
      signal: this.closed,
      ca: tlsOptions({ ca }).ca,
      headers: {
        accept: 'application/json',
        authorization: `Basic ${login}`,
        'content-type': 'application/x-www-form-urlencoded',
      },
    });
    const timer = setTimeout(
      () => request.destroy(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)),
      TIMEOUT_MS,
    );
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on('response', resolve).on('error', reject).end(form.toString());
      });
      let body = '';
      for await (const text of response.setEncoding('utf8')) {
        body += text as string;
        if (body.length > MAX_ANSWER_BYTES) break;
      }
      return { status: response.statusCode ?? 0, body };
    } finally {
      clearTimeout(timer);
    }
  }

  private outage(reason: string): TransientFault {
    return new TransientFault(`the ${this.name} gives no token (${reason})`, {
      remedy: 'Check that it is running, and its URL.',
    });
  }
}
