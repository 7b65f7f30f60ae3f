export type { Duration } from './data/duration.js';
export { t, type ArrayShape, type MapShape, type RowShape, type Type } from './data/schema.js';
export { arrayOf, lit, mapOf, when } from './expressions/constructors.js';
export type { Condition, Expression } from './expressions/expression.js';
export { avro } from './formats/avro/avro.js';
export { confluentAvro } from './formats/confluent/avro.js';
export { confluentJson } from './formats/confluent/json.js';
export { confluentProtobuf } from './formats/confluent/protobuf.js';
export { csv, tsv } from './formats/csv/csv.js';
export type { CsvOptions } from './formats/csv/options.js';
export { debeziumAvro, debeziumJson } from './formats/debezium/debezium.js';
export type { Format } from './formats/format.js';
export { json } from './formats/json/json.js';
export { protobuf } from './formats/protobuf/protobuf.js';
export { raw, text, type TextOptions } from './formats/text/raw.js';
export type { Plain, PlainInput, ProcessContext } from './operators/host/plain-types.js';
export { kernel, type Kernel } from './operators/kernel/kernel.js';
export type { KernelOptions, KernelPass } from './operators/kernel/options.js';
export { bandEnergy, fft, realFft } from './operators/signal/fft.js';
export { fir } from './operators/signal/fir.js';
export { matmul } from './operators/signal/matmul.js';
export { allMatches, firstMatch } from './operators/text/search.js';
export { tokenize } from './operators/text/tokenize.js';
export {
  cumulate,
  hop,
  session,
  tumble,
  type SessionSpec,
  type WindowSpec,
} from './operators/window/window-spec.js';
export {
  arrayAgg,
  avg,
  collect,
  count,
  countDistinct,
  first,
  last,
  listAgg,
  max,
  min,
  percentile,
  stddev,
  sum,
  variance,
  type Aggregate,
} from './topology/aggregate-functions.js';
export { postgres, redis } from './topology/database-endpoints.js';
export type { Endpoint } from './topology/endpoints.js';
export { file, stdin, stdout } from './topology/file-endpoints.js';
export { graphAlgorithm, type GraphAlgorithm, type GraphOptions } from './topology/graph/algorithm.js';
export { bfs, connectedComponents, pageRank, shortestPaths } from './topology/graph/algorithms.js';
export type { Graph, VertexSubset } from './topology/graph/graph.js';
export type { Edges, Vertex } from './topology/graph/types.js';
export { job, type Environment, type Job } from './topology/job.js';
export { kafka } from './topology/kafka-endpoint.js';
export type { Columns, ShapeOf } from './topology/row-reference.js';
export { scalarFunction, tableFunction, type SqlFunction } from './topology/sql-functions.js';
export type { MatchedRows } from './topology/steps/pattern-types.js';
export type { Bounds, Framed, GroupingKeys, Joined, Ranked, Results, With } from './topology/steps/types.js';
export type { WindowFunction } from './topology/steps/whole-window.js';
export type { FixedWindows, GroupingSets, KeyedStream, Stream, Table, Windows } from './topology/stream.js';
export { clusterDocuments, tfIdf } from './topology/text/documents.js';
