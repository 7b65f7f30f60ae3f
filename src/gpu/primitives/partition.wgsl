const ASSIGN_PARTS = 0u;

struct Params {
  step: u32,
  rows: u32,
  parts: u32,
  firstValueWord: u32,
}

@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read> guide: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

// Writes each row's part. The guide has the parts' least values, with the sign bit flipped so that the first
// is 0. Compiled with search.wgsl.
fn assignParts(row: u32) {
  if (row < params.rows) {
    output[row] = findRange(&guide, params.parts, values[params.firstValueWord + row] ^ 0x80000000u);
  }
}

// Writes where each part that has rows ends. The values are the rows' parts, and the guide is their order.
fn findEnds(position: u32) {
  if (position >= params.rows) {
    return;
  }
  let part = values[guide[position]];
  if (position + 1u == params.rows || values[guide[position + 1u]] != part) {
    output[part] = position + 1u;
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadIndex(id);
  if (params.step == ASSIGN_PARTS) {
    assignParts(thread);
  } else {
    findEnds(thread);
  }
}
