/**
 * Reads a CREATE TABLE's options. *Physical* columns are those in a record's key or value, *metadata* columns hold what
 * else is known of the record, and *computed* columns are expressions. An option is *harmless* if it changes no result,
 * and is then ignored. Any other unknown option is refused.
 */
import { ALL_CONNECTORS } from '../../connectors/all-connectors.js';
import type { SqlConnector } from '../../connectors/connector.js';
import { can, type Location } from '../../topology/locations.js';
import { Options } from '../options.js';
import { located, refuse } from '../sql-error.js';
import type { Option } from '../syntax/ast.js';
import type { ConnectorSpec } from './connector-spec.js';
import { declaredTable } from './declared-table.js';
import { fileTable, HARMLESS_ON_FILES } from './file-connector.js';
import { sqlJsonCodec } from './json-codec.js';
import { kafkaTable } from './kafka-connector.js';
import { kafkaProperties } from './kafka-properties.js';
import { withCurrentKeys } from './legacy-options.js';
import { lookupCacheOf } from './lookup-cache.js';
import { withSensitivity } from './sensitive.js';
import type { SqlTable } from './table.js';

/** Tuning, and guarantees that are no stronger than exactly once. */
const HARMLESS = [/^(scan|source|sink)\.parallelism$/, /^scan\.watermark\.(emit\.strategy$|alignment\.)/];
const HARMLESS_ON_KAFKA = [
  /^sink\.(delivery-guarantee$|semantic$|transactional-id-prefix$|transaction-naming-strategy$|buffer-flush\.)/,
  /^scan\.topic-partition-discovery\.interval$/,
  /^properties\.(group\.id|client\.id|acks|retries|enable\.(auto\.commit|idempotence)|commit\.offsets\.on\.checkpoint)$/,
  /^properties\.(allow\.auto\.create\.topics|max\.in\.flight\.requests\.per\.connection|client\.(rack|id\.prefix))$/,
  /^properties\.[\w.]+\.(ms|bytes|size|records|memory)$/,
];

/** Options that we cannot always follow, and that mean nothing unless the table is read, or unless it is written. */
const ONLY_FOR = {
  read: /^source\.(monitor-interval|path\.regex-pattern)$|^properties\.isolation\.level$|json(-confluent)?\.fail-on-missing-field$/,
  write:
    /^sink\.(partitioner$|rolling-policy\.|partition-commit\.|shuffle-by-partition\.)|^auto-compaction$|^compaction\.|json(-confluent)?\.(encode\.ignore-null-fields$|map-null-key\.)/,
};

interface TableKind {
  readonly harmless?: readonly RegExp[];
  declare(table: SqlTable, options: Options, folder: string): Omit<ConnectorSpec, 'kind'>;
}

function onKafka(isUpsert: boolean): TableKind {
  return {
    harmless: HARMLESS_ON_KAFKA,
    declare: (table, options) => ({ ...kafkaTable(table, options, isUpsert), ...kafkaProperties(options) }),
  };
}

function declaredBy(connector: SqlConnector<Location>): TableKind {
  return {
    harmless: connector.harmless,
    declare(table, options) {
      const declared = declaredTable(table, options);
      const { address, codec = PRINT.codec } = located(table.name, () => connector.declare(declared));
      const key =
        table.primaryKey && can(address, 'upsert') ? { fields: table.primaryKey, codec } : undefined;
      return {
        location: address,
        codec,
        key,
        cache: can(address, 'lookUp') ? lookupCacheOf(declared) : undefined,
      };
    },
  };
}

/** By the value of `'connector'`. */
const TABLE_KINDS = new Map<string, TableKind>([
  ['kafka', onKafka(false)],
  ['upsert-kafka', onKafka(true)],
  ['filesystem', { harmless: HARMLESS_ON_FILES, declare: fileTable }],
  ['print', { declare: () => PRINT }],
  ...ALL_CONNECTORS.flatMap(({ sql }) => (sql ? [[sql.name, declaredBy(sql)] as const] : [])),
]);

/** Without a `use`, it checks only the options that matter to both. */
export function connectorOf(
  table: SqlTable,
  folder: string,
  hints: readonly Option[] = [],
  use?: keyof typeof ONLY_FOR,
): ConnectorSpec {
  const applies = ({ key }: Option): boolean =>
    Object.entries(ONLY_FOR).every(([only, keys]) => only === use || !keys.test(key.text));
  const options = new Options(withCurrentKeys([...table.options, ...hints]).filter(applies), folder);
  options.require('connector', table.name);
  const kind = options.choice('connector', [...TABLE_KINDS.keys()]) as string;
  const tableKind = TABLE_KINDS.get(kind) as TableKind;
  // A blackhole stands in for any sink.
  if (table.partitionedBy && kind !== 'filesystem' && kind !== 'blackhole')
    refuse(table.partitionedBy[0], `PARTITIONED BY with the ${kind} connector`, "It is for 'filesystem'.");
  const idleAfterMs = options.timeoutMs('scan.watermark.idle-timeout');
  const own = tableKind.declare(table, options, folder);
  const connector = withSensitivity({ kind, idleAfterMs, ...own }, table, options);
  options.refuseOthers([...HARMLESS, ...(tableKind.harmless ?? [])], `For the ${kind} connector, the option`);
  return connector;
}

/** Standard output, where a closing SELECT goes too. Its times always have three digits after the point. */
export const PRINT = {
  location: { kind: 'stdout', asTable: true },
  codec: sqlJsonCodec({ separator: ' ', keepsZeros: true }),
} as const;
