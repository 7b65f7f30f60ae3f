import { setTimeout as sleep } from 'node:timers/promises';
import type { GStreamError } from '../../data/errors.js';
import { LruMap } from '../../data/lru-map.js';
import type { ImportedSchema, Registered, Schema, SchemaRegistry } from '../../ports/schema-registry.js';
import { Transport, type RegistrySettings, type Reply } from './transport.js';

const CACHED_SCHEMAS = 1000;
const CACHED_UNKNOWN_IDS = 10_000;
/** An id may come to exist, as when schemas are imported. */
const UNKNOWN_FOR_MS = 60_000;
/** A registry's follower may not yet have a schema that its leader has just given an id. */
const SECOND_LOOK_MS = 250;
const MAX_REFERENCES = 1000;
const READ_ONLY_CODE = 42205;
const LOOK_UP_ONLY =
  "set register: false, in SQL 'auto.register.schemas' = 'false' after the format's prefix";

/** Such as `:.staging:`, before a subject that is not in the default context. */
const CONTEXT = /^:\.[^:]+:/;

/** A client of Confluent's REST API. */
export class RegistryClient implements SchemaRegistry {
  private readonly transport: Transport;
  private readonly schemas = new LruMap<string, Schema>();
  private readonly unknownUntilMs = new LruMap<string, number>();
  /** These two caches need no bound: they grow only with the job's sinks. */
  private readonly ids = new Map<string, number>();
  private readonly latest = new Map<string, Registered>();

  constructor(settings: RegistrySettings) {
    this.transport = new Transport(settings);
  }

  schemaOf(id: number, subject?: string): Promise<Schema | undefined> {
    const bare = `/schemas/ids/${id}`;
    const path = subject === undefined ? bare : `${bare}?subject=${encodeURIComponent(subject)}`;
    // Writers may name their subjects otherwise, and some registries then hide the schema from this one.
    return this.find(`the schema id ${id}`, path, CONTEXT.test(subject ?? '') ? path : bare, subject);
  }

  schemaOfGuid(guid: string): Promise<Schema | undefined> {
    const path = `/schemas/guids/${guid}`;
    return this.find(`the schema GUID ${guid}`, path, path);
  }

  async idOf(subject: string, schema: Omit<Schema, 'references'>, mayRegister: boolean): Promise<number> {
    const key = JSON.stringify([subject, schema.type, schema.text, schema.imports]);
    const known = this.ids.get(key);
    if (known !== undefined) return known;
    const body = await this.bodyOf(subject, schema, mayRegister);
    // Looking it up comes first, as that needs no right to write.
    const found = await this.transport.send(pathOf(subject), body);
    const id = isMissing(found)
      ? await this.add(subject, body, mayRegister)
      : this.idIn(found, `look a schema up in the subject "${subject}"`);
    this.ids.set(key, id);
    return id;
  }

  async latestOf(subject: string): Promise<Registered> {
    const cached = this.latest.get(subject);
    if (cached) return cached;
    const reply = await this.transport.send(`${pathOf(subject)}/versions/latest`);
    if (isMissing(reply))
      throw this.transport.refusal(
        `has no subject "${subject}". Register its schema first, or let the job do so.`,
      );
    const what = `read the subject "${subject}"`;
    const latest = { id: this.idIn(reply, what), schema: await this.schemaIn(reply, what, subject) };
    this.latest.set(subject, latest);
    return latest;
  }

  private async find(
    name: string,
    path: string,
    secondPath: string,
    subject?: string,
  ): Promise<Schema | undefined> {
    const cached = this.schemas.get(path);
    if (cached || Date.now() < (this.unknownUntilMs.get(path) ?? 0)) return cached;
    let reply = await this.transport.send(path);
    if (isMissing(reply) || (reply.status === 403 && secondPath !== path)) {
      await sleep(SECOND_LOOK_MS);
      reply = await this.transport.send(secondPath);
    }
    if (isMissing(reply)) {
      this.unknownUntilMs.set(path, Date.now() + UNKNOWN_FOR_MS);
      this.unknownUntilMs.trimTo(CACHED_UNKNOWN_IDS);
      return undefined;
    }
    const schema = await this.schemaIn(reply, `read ${name}`, subject);
    this.schemas.set(path, schema);
    this.schemas.trimTo(CACHED_SCHEMAS);
    return schema;
  }

  /** A schema as requests hold it. Its imports must be in the registry first, in its own context. */
  private async bodyOf(
    subject: string,
    { type, text, imports = [] }: Omit<Schema, 'references'>,
    mayRegister: boolean,
  ): Promise<object> {
    const references = [];
    for (const imported of imports) {
      const { name } = imported;
      const version = await this.versionOf(inContextOf(subject, name), { type, ...imported }, mayRegister);
      references.push({ name, subject: name, version });
    }
    // Registries from before JSON Schema refuse a `schemaType`.
    return {
      schema: text,
      ...(type !== 'AVRO' && { schemaType: type }),
      ...(references.length > 0 && { references }),
    };
  }

  private async versionOf(
    subject: string,
    schema: ImportedSchema & { type: string },
    mayRegister: boolean,
  ): Promise<number> {
    const body = await this.bodyOf(subject, schema, mayRegister);
    let found = await this.transport.send(pathOf(subject), body);
    if (isMissing(found)) {
      // The answer to this has only an id.
      await this.add(subject, body, mayRegister);
      await sleep(SECOND_LOOK_MS);
      found = await this.transport.send(pathOf(subject), body);
    }
    const { version } = found.body;
    if (found.status === 200 && typeof version === 'number') return version;
    throw this.unexpected(found, `look an imported schema up in the subject "${subject}"`);
  }

  private async add(subject: string, body: object, mayRegister: boolean): Promise<number> {
    const { transport } = this;
    if (!mayRegister) {
      throw transport.refusal(
        `does not have the job's schema in the subject "${subject}". Register it first, or leave the schema out of the job to write by the subject's latest.`,
      );
    }
    const reply = await transport.send(`${pathOf(subject)}/versions`, body);
    if (reply.status === 409) {
      throw transport.refusal(
        `finds the job's schema incompatible with the subject "${subject}" (${reply.summary}). Make new fields nullable, give the sink a compatible schema or another subject, or to write by the subject's latest, ${LOOK_UP_ONLY}.`,
      );
    }
    if (reply.status === 403 || reply.body.error_code === READ_ONLY_CODE) {
      throw transport.refusal(
        `does not let this client register a schema in the subject "${subject}" (${reply.summary}). Grant it that, or to write by the subject's latest, ${LOOK_UP_ONLY}.`,
      );
    }
    return this.idIn(reply, `register a schema in the subject "${subject}"`);
  }

  private idIn(reply: Reply, what: string): number {
    const { id } = reply.body;
    if (reply.status === 200 && typeof id === 'number') return id;
    throw this.unexpected(reply, what);
  }

  private async schemaIn(reply: Reply, what: string, askedSubject = ''): Promise<Schema> {
    const references: string[] = [];
    const seen = new Set<string>();
    const textIn = async (one: Reply, purpose: string, asked: string): Promise<string> => {
      const { schema, references: named, subject: own } = one.body;
      const owner = typeof own === 'string' && CONTEXT.test(own) ? own : asked;
      if (one.status !== 200 || typeof schema !== 'string') throw this.unexpected(one, purpose);
      // JSON describes itself.
      if (typeOf(reply) === 'JSON' || !Array.isArray(named)) return schema;
      for (const { subject: name, version } of named as { subject: string; version: number }[]) {
        const subject = inContextOf(owner, name);
        const path = `${pathOf(subject)}/versions/${encodeURIComponent(version)}`;
        if (seen.has(path)) continue;
        if (seen.add(path).size > MAX_REFERENCES)
          throw this.transport.refusal(`gave more than ${MAX_REFERENCES} references when asked to ${what}.`);
        const referred = await this.transport.send(`${path}?deleted=true`);
        references.push(
          await textIn(referred, `read version ${version} of the subject "${subject}", to ${what}`, subject),
        );
      }
      return schema;
    };
    return { type: typeOf(reply), text: await textIn(reply, what, askedSubject), references };
  }

  private unexpected({ status, body, summary }: Reply, what: string): GStreamError {
    if (status === 403)
      return this.transport.refusal(`does not let this client ${what} (${summary}). Grant it that.`);
    const isRegistry = Number(body.error_code) >= 10_000;
    const remedy = isRegistry
      ? ''
      : ' Check that this is the URL of a Schema Registry, and needs no redirect.';
    return this.transport.refusal(`answered ${summary} when asked to ${what}.${remedy}`);
  }
}

function pathOf(subject: string): string {
  return `/subjects/${encodeURIComponent(subject)}`;
}

/** A reference is in its owner's context, unless it names another. */
function inContextOf(owner: string, subject: string): string {
  return subject.startsWith(':.') ? subject : (CONTEXT.exec(owner)?.[0] ?? '') + subject;
}

function typeOf({ body: { schemaType } }: Reply): string {
  return typeof schemaType === 'string' ? schemaType : 'AVRO';
}

/** A bare 404 comes from a wrong URL or a proxy, and says nothing of the schema. */
function isMissing({ status, body }: Reply): boolean {
  return status === 404 && Math.floor(Number(body.error_code) / 100) === 404;
}
