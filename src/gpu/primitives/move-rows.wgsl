// Copies whole rows from one batch's planes to another's.

const COPY = 0u;
const GATHER = 1u;
const NUMBER = 2u;

struct Params {
  step: u32,
  threads: u32,
  planes: u32,
  sourceStride: u32,
  sourceFirstRow: u32,
  targetStride: u32,
  targetFirstRow: u32,
  // Only for a gather.
  firstGuideWord: u32,
}

@group(0) @binding(0) var<storage, read> sourceWords: array<u32>;
@group(0) @binding(1) var<storage, read> guide: array<u32>;
@group(0) @binding(2) var<storage, read_write> targetWords: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

fn moveRow(sourceRow: u32, targetRow: u32) {
  for (var plane = 0u; plane < params.planes; plane++) {
    let word = sourceWords[plane * params.sourceStride + params.sourceFirstRow + sourceRow];
    targetWords[plane * params.targetStride + params.targetFirstRow + targetRow] = word;
  }
}

fn copy(row: u32) {
  if (row < params.threads) {
    moveRow(row, row);
  }
}

// The target has one more plane, for each row's number.
fn number(row: u32) {
  if (row < params.threads) {
    moveRow(row, row);
    targetWords[params.planes * params.targetStride + params.targetFirstRow + row] = row;
  }
}

// The guide has each target row's source row.
fn gather(row: u32) {
  if (row < params.threads) {
    moveRow(guide[params.firstGuideWord + row], row);
  }
}

// The guide is the exclusive scan of the source rows' flags.
fn compact(row: u32) {
  if (row < params.threads && guide[row + 1u] != guide[row]) {
    moveRow(row, guide[row]);
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadIndex(id);
  if (params.step == COPY) {
    copy(thread);
  } else if (params.step == GATHER) {
    gather(thread);
  } else if (params.step == NUMBER) {
    number(thread);
  } else {
    compact(thread);
  }
}
