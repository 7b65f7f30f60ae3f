import { GStreamError } from '../../../data/errors.js';
import { Secret } from '../../secret.js';
import { checkCode } from '../faults.js';
import { Code } from '../protocol/common.js';
import { saslAuthenticateRequest, saslHandshakeRequest } from '../protocol/security.js';
import type { Request } from '../protocol/request.js';
import { scram } from './scram.js';
import type { PasswordSasl, Sasl, TokenSasl } from './settings.js';
import { claimsOf, tokenSourceOf, type TokenSource } from './tokens.js';

export type Send = <Response>(request: Request<Response>) => Promise<Response>;

const SEPARATOR = '\x01';

/**
 * SASL. kafkajs has it too, but reports a lost connection as a failed login, and a refused token as
 * a success: we must tell what is worth trying again.
 */
export class Login {
  /** Unknown until we have seen a token that names one. */
  user?: string;
  private readonly secret: TokenSource;

  constructor(
    private readonly sasl: Sasl,
    closed: AbortSignal,
  ) {
    if (sasl.mechanism === 'oauthbearer') {
      this.secret = tokenSourceOf(sasl.token, closed);
    } else {
      this.user = sasl.username;
      this.secret = () => Promise.resolve(sasl.password.reveal());
    }
  }

  /** Returns how long the broker will serve this connection. */
  async perform(broker: string, send: Send): Promise<number> {
    const { sasl } = this;
    const secret = await this.secret();
    await agreeOn(sasl.mechanism, broker, send);
    let lifetimeMs = 0;
    const say = async (message: string): Promise<string> => {
      const answer = await send(saslAuthenticateRequest(message));
      if (answer.errorCode === Code.SASL_AUTHENTICATION_FAILED) throw refusal(sasl, broker);
      checkCode(answer.errorCode, `a login at ${broker}`);
      lifetimeMs = answer.lifetimeMs;
      return answer.reply;
    };
    if (sasl.mechanism === 'oauthbearer') {
      this.user = claimsOf(secret).sub;
      const reply = await say(bearerMessage(sasl, secret));
      if (reply !== '') throw refusal(sasl, broker, /"status" *: *"([a-z_]{1,40})"/.exec(reply)?.[1]);
    } else if (sasl.mechanism === 'plain') {
      await say(`\0${sasl.username}\0${secret}`);
    } else if (!(await scram(hashOf(sasl), sasl.username, secret, say))) {
      throw new GStreamError(
        'LOG_REFUSED',
        `The server at ${broker} did not prove that it knows this user's password. Check that --brokers names your cluster.`,
      );
    }
    return lifetimeMs > 0 ? lifetimeMs : Infinity;
  }
}

async function agreeOn(mechanism: string, broker: string, send: Send): Promise<void> {
  const { errorCode, offered } = await send(saslHandshakeRequest(mechanism.toUpperCase()));
  if (errorCode === Code.ILLEGAL_SASL_STATE) {
    throw new GStreamError(
      'LOG_REFUSED',
      `Kafka at ${broker} takes no SASL login on this port. Use its SASL port, or leave --kafka-sasl out.`,
    );
  }
  if (errorCode === Code.UNSUPPORTED_SASL_MECHANISM) {
    throw new GStreamError(
      'LOG_REFUSED',
      `Kafka at ${broker} does not offer ${mechanism}. Set --kafka-sasl to one of: ${offered.join(', ').toLowerCase()}.`,
    );
  }
  checkCode(errorCode, `a login at ${broker}`);
}

function hashOf({ mechanism }: PasswordSasl): 'sha256' | 'sha512' {
  return mechanism === 'scram-sha-256' ? 'sha256' : 'sha512';
}

/** RFC 7628. */
function bearerMessage({ extensions }: TokenSasl, token: string): string {
  const pairs = Object.entries(extensions).map(([name, value]) => `${name}=${value}`);
  return ['n,,', `auth=Bearer ${token}`, ...pairs, '', ''].join(SEPARATOR);
}

/** The broker's own words are left out: they add little, and might quote what we sent. */
function refusal(sasl: Sasl, broker: string, status?: string): GStreamError {
  if (sasl.mechanism !== 'oauthbearer') {
    return new GStreamError(
      'LOG_REFUSED',
      `Kafka at ${broker} refused the ${sasl.mechanism} login of "${sasl.username}". Check that name, and the password in ${sasl.password.origin}.`,
    );
  }
  const token =
    sasl.token instanceof Secret ? `in ${sasl.token.origin}` : `of the client "${sasl.token.clientId}"`;
  return new GStreamError(
    'LOG_REFUSED',
    `Kafka at ${broker} refused the token ${token}${status ? ` (${status})` : ''}. Check its issuer, audience, scope and expiry, and any extensions that the brokers need.`,
  );
}
