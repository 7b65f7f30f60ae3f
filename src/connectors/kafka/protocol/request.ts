/**
 * Kafka's requests. Each function in this folder returns a *request*: the body to send, and how to read the response.
 * Comments give the bytes as `name:type`, with an array in brackets. A *flexible* version of a request has varint
 * lengths and tagged fields.
 */
import type { TopicPartition } from '../../../ports/log.js';
import { Reader } from './reader.js';
import { Writer, type Body } from './writer.js';

/** A request's body, and how to read the body of its response. */
export interface Request<Response> {
  readonly apiName: string;
  readonly apiKey: number;
  readonly apiVersion: number;
  /** How long the broker may rightly hold the request before it answers. */
  readonly holdMs?: number;
  /** Flexible versions have varint lengths, and tagged fields after each header and structure. */
  readonly flexible?: boolean;
  encode(): Body | Promise<Body>;
  decode(body: Buffer): Response | Promise<Response>;
}

export interface PartitionAnswer extends TopicPartition {
  readonly errorCode: number;
}

type Api = Omit<Request<unknown>, 'encode' | 'decode'>;

export function defineRequest<Response>(
  { flexible = false, ...api }: Api,
  write: (writer: Writer) => void,
  read: (reader: Reader) => Response,
): Request<Response> {
  // kafkajs knows only the old headers, so their tagged fields count as the start of the body.
  return {
    ...api,
    flexible,
    encode: (): Body => {
      const writer = new Writer(flexible).tags();
      write(writer);
      return writer.tags().body();
    },
    decode: (body): Response => read(new Reader(body, flexible).skipTags()),
  };
}
