// Fills consecutive columns of the target. Compiled with column.wgsl.

struct Params {
  rows: u32,
  firstTargetWord: u32,
  // Where the source's heap begins in the target's.
  heapShift: u32,
  columnCount: u32,
  // The source row of each target row. If it has no words, that is the same row.
  index: Column,
  columns: array<Column, 1022>,
}

@group(0) @binding(0) var<storage, read> sourceWords: array<u32>;
@group(0) @binding(1) var<storage, read> indexWords: array<u32>;
@group(0) @binding(2) var<storage, read_write> targetWords: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

@compute @workgroup_size(WORKGROUP_SIZE)
fn copyColumns(@builtin(global_invocation_id) id: vec3u) {
  let row = threadIndex(id);
  if (row >= params.rows) {
    return;
  }
  let index = fromRow(params.index, row);
  let sourceRow = select(row, indexWords[index.firstWord], index.valueWords != 0u);
  let isFound = isPresent(&indexWords, index);
  var next = params.firstTargetWord + row;
  for (var column = 0u; column < params.columnCount; column++) {
    let cell = fromRow(params.columns[column], sourceRow);
    var shift = 0u;
    if (hasTrait(cell, IS_IN_HEAP) && sourceWords[wordIndex(cell, 1u)] != 0u) {
      shift = params.heapShift;
    }
    for (var word = 0u; word < cell.valueWords; word++) {
      targetWords[next] = select(0u, sourceWords[wordIndex(cell, word)] + shift, isFound);
      next += params.rows;
      shift = 0u;
    }
    if (hasTrait(cell, IS_NULLABLE) || hasTrait(index, IS_NULLABLE)) {
      targetWords[next] = u32(isFound && isPresent(&sourceWords, cell));
      next += params.rows;
    }
  }
}
