import { describeConformance } from './conformance-cases.js';

describeConformance([
  { title: 'cpu', backend: 'cpu' },
  { title: 'gpu', backend: 'gpu' },
  { title: 'cpu, from three partitions', backend: 'cpu', partitions: 3, options: { chunkRecords: 60 } },
  { title: 'cpu, restored in mid-stream', backend: 'cpu', options: { chunkRecords: 50, restoreEvery: 3 } },
]);
