// Replaces each end of an edge with the word that it numbers.

struct Params {
  ends: u32,
}

@group(0) @binding(0) var<storage, read> numbers: array<u32>;
@group(0) @binding(1) var<storage, read_write> ends: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

const NO_VERTEX = 0xffffffffu;

@compute @workgroup_size(WORKGROUP_SIZE)
fn renumber(@builtin(global_invocation_id) id: vec3u) {
  let end = threadIndex(id);
  if (end < params.ends && ends[end] != NO_VERTEX) {
    ends[end] = numbers[ends[end]];
  }
}
