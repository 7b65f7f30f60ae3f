// Counts the sorted rows that come before each row. Compiled with column.wgsl and compare.wgsl.
// The first threads count for the left side, and any others for the right, each side by pairs of its own.

struct Pair {
  column: Column,
  sortedColumn: Column,
}

struct Params {
  rows: u32,
  sortedRows: u32,
  threads: u32,
  leftThreads: u32,
  pairCount: u32,
  leftPairCount: u32,
  firstCountWord: u32,
  // The rows' own planes, which are copied to the start of the target.
  planes: u32,
  stride: u32,
  firstRow: u32,
  @align(16) pairs: array<Pair, 510>,
}

@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read> heap: array<u32>;
@group(0) @binding(2) var<storage, read> sortedWords: array<u32>;
@group(0) @binding(3) var<storage, read> sortedHeap: array<u32>;
@group(0) @binding(4) var<storage, read_write> targetWords: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

fn compareWithSorted(row: u32, sortedRow: u32, isLeft: bool) -> i32 {
  let end = select(params.pairCount, params.leftPairCount, isLeft);
  var comparison = 0;
  for (var index = select(params.leftPairCount, 0u, isLeft); index < end && comparison == 0; index++) {
    let cell = fromRow(params.pairs[index].column, row);
    let sortedCell = fromRow(params.pairs[index].sortedColumn, sortedRow);
    comparison = compareCells(&words, &heap, cell, &sortedWords, &sortedHeap, sortedCell);
  }
  return comparison;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn searchRows(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadIndex(id);
  if (thread >= params.threads) {
    return;
  }
  let row = thread % params.rows;
  let isLeft = thread < params.leftThreads;
  var low = 0u;
  var high = params.sortedRows;
  while (low < high) {
    let middle = (low + high) / 2u;
    // The right side also counts the sorted rows that are level with this one.
    if (compareWithSorted(row, middle, isLeft) >= i32(isLeft)) {
      low = middle + 1u;
    } else {
      high = middle;
    }
  }
  for (var plane = 0u; plane < params.planes; plane++) {
    targetWords[plane * params.rows + row] = words[plane * params.stride + params.firstRow + row];
  }
  targetWords[params.firstCountWord + thread] = low;
}
