// Gives a batch a heap of only its own bytes. A view is one row's value in one string or bytes column;
// views are numbered row by row, so the bytes of consecutive rows are consecutive. Compiled with search.wgsl.

const LIST_LENGTHS = 0u;
const COPY_BYTES = 1u;

struct Params {
  step: u32,
  rows: u32,
  columns: u32,
  startByte: u32,
  endByte: u32,
  // In x, the first plane of each string or bytes column.
  @align(16) planes: array<vec4u, 1022>,
}

@group(0) @binding(0) var<storage, read_write> words: array<u32>;
@group(0) @binding(1) var<storage, read> newOffsets: array<u32>;
@group(0) @binding(2) var<storage, read> oldHeap: array<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

fn offsetWord(view: u32) -> u32 {
  return params.planes[view % params.columns].x * params.rows + view / params.columns;
}

fn listLengths(view: u32) {
  if (view < params.rows * params.columns) {
    output[view] = words[offsetWord(view) + params.rows];
  }
}

// Writes the new heap from startByte up to endByte, a word to a thread, however long the values are.
fn copyBytes(thread: u32) {
  let index = params.startByte / 4u + thread;
  var position = max(4u * index, params.startByte);
  let end = min(4u * index + 4u, params.endByte);
  if (position >= end) {
    return;
  }
  // The dispatch before this one wrote the bytes before startByte.
  var word = output[index] & ((1u << (8u * (position & 3u))) - 1u);
  for (var piece = 0u; piece < 4u && position < end; piece++) {
    let view = findRange(&newOffsets, params.rows * params.columns, position);
    let length = min(newOffsets[view + 1u], end) - position;
    let source = words[offsetWord(view)] + position - newOffsets[view];
    word |= loadFourBytes(&oldHeap, source, source + length) << (8u * (position & 3u));
    position += length;
  }
  output[index] = word;
}

fn repoint(view: u32) {
  if (view < params.rows * params.columns) {
    let offset = newOffsets[view];
    words[offsetWord(view)] = select(offset, 0u, newOffsets[view + 1u] == offset);
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadIndex(id);
  if (params.step == LIST_LENGTHS) {
    listLengths(thread);
  } else if (params.step == COPY_BYTES) {
    copyBytes(thread);
  } else {
    repoint(thread);
  }
}
