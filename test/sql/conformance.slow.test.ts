import { describeConformance } from './conformance-cases.js';

describeConformance([{ title: 'cpu, in tiny batches', backend: 'cpu', options: { chunkRecords: 7 } }]);
