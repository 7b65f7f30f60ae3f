// Counts the sorted rows that come before each row. Compiled with column.wgsl and compare.wgsl.

struct Pair {
  column: Column,
  sortedColumn: Column,
}

struct Params {
  rows: u32,
  sortedRows: u32,
  // A sorted row is counted if the row's comparison with it is at least this.
  leastComparison: i32,
  pairCount: u32,
  // The rows' own planes, which are copied before the count.
  planes: u32,
  stride: u32,
  firstRow: u32,
  @align(16) pairs: array<Pair, 511>,
}

@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read> heap: array<u32>;
@group(0) @binding(2) var<storage, read> sortedWords: array<u32>;
@group(0) @binding(3) var<storage, read> sortedHeap: array<u32>;
@group(0) @binding(4) var<storage, read_write> targetWords: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

fn compareWithSorted(row: u32, sortedRow: u32) -> i32 {
  var comparison = 0;
  for (var index = 0u; index < params.pairCount && comparison == 0; index++) {
    let cell = fromRow(params.pairs[index].column, row);
    let sortedCell = fromRow(params.pairs[index].sortedColumn, sortedRow);
    comparison = compareCells(&words, &heap, cell, &sortedWords, &sortedHeap, sortedCell);
  }
  return comparison;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn searchRows(@builtin(global_invocation_id) id: vec3u) {
  let row = threadIndex(id);
  if (row >= params.rows) {
    return;
  }
  var low = 0u;
  var high = params.sortedRows;
  while (low < high) {
    let middle = (low + high) / 2u;
    if (compareWithSorted(row, middle) >= params.leastComparison) {
      low = middle + 1u;
    } else {
      high = middle;
    }
  }
  for (var plane = 0u; plane < params.planes; plane++) {
    targetWords[plane * params.rows + row] = words[plane * params.stride + params.firstRow + row];
  }
  targetWords[params.planes * params.rows + row] = low;
}
