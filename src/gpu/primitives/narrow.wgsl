// Turns planes into the narrow ones of narrow-table.ts, and back. Compiled with search.wgsl.

const FIND_EXTREMES = 0u;
const NARROW_PLANES = 1u;
const SIGN_BIT = 0x80000000u;

struct Params {
  step: u32,
  rows: u32,
  planes: u32,
  // How many threads share a plane. For `widenRows`, how many tables there are.
  shares: u32,
  stride: u32,
  firstRow: u32,
}

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read> directory: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(0) @binding(3) var<storage, read_write> extremes: array<atomic<u32>>;
@group(1) @binding(0) var<uniform> params: Params;

fn wordAt(plane: u32, row: u32) -> u32 {
  return source[plane * params.stride + params.firstRow + row];
}

// Leaves each plane's least and greatest word with the sign bit flipped. The least is inverted, so both start at 0.
fn findExtremes(thread: u32) {
  let plane = thread / params.shares;
  if (plane >= params.planes) {
    return;
  }
  var found = vec2u();
  for (var row = thread % params.shares; row < params.rows; row += params.shares) {
    let word = wordAt(plane, row) ^ SIGN_BIT;
    found = max(found, vec2u(~word, word));
  }
  atomicMax(&extremes[2u * plane], found.x);
  atomicMax(&extremes[2u * plane + 1u], found.y);
}

// A thread takes four rows, which fill whole words. The directory has each plane's base, width and first byte.
fn narrowPlanes(thread: u32) {
  let plane = thread / params.shares;
  if (plane >= params.planes) {
    return;
  }
  let firstRow = 4u * (thread % params.shares);
  let base = directory[3u * plane];
  let width = directory[3u * plane + 1u];
  let firstWord = (directory[3u * plane + 2u] + firstRow * width) / 4u;
  var word = 0u;
  for (var byte = 0u; byte < 4u * width; byte++) {
    let distance = wordAt(plane, min(firstRow + byte / width, params.rows - 1u)) - base;
    word = (word >> 8u) | ((distance >> (8u * (byte % width))) << 24u);
    if (byte % 4u == 3u) {
      output[firstWord + byte / 4u] = word;
    }
  }
}

// The directory has each table's first row, and then the same three words for each plane of each table.
fn widenRows(row: u32) {
  if (row >= params.rows) {
    return;
  }
  let table = findRange(&directory, params.shares, row);
  for (var plane = 0u; plane < params.planes; plane++) {
    let entry = params.shares + 3u * (table * params.planes + plane);
    let width = directory[entry + 1u];
    let start = directory[entry + 2u] + (row - directory[table]) * width;
    output[plane * params.rows + row] = directory[entry] + loadFourBytes(&source, start, start + width);
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadIndex(id);
  if (params.step == FIND_EXTREMES) {
    findExtremes(thread);
  } else if (params.step == NARROW_PLANES) {
    narrowPlanes(thread);
  } else {
    widenRows(thread);
  }
}
