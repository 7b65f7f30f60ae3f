// Copies one part's signatures to their documents' places in the window.

struct Params {
  // Where the part's documents begin in `numbers`.
  first: u32,
  slots: u32,
}

@group(0) @binding(0) var<storage, read> numbers: array<u32>;
@group(0) @binding(1) var<storage, read> share: array<u32>;
@group(0) @binding(2) var<storage, read_write> signatures: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

@compute @workgroup_size(WORKGROUP_SIZE)
fn order_signatures(@builtin(global_invocation_id) id: vec3u) {
  let slot = threadIndex(id);
  if (slot < params.slots) {
    signatures[numbers[params.first + slot / SLOTS] * SLOTS + slot % SLOTS] = share[slot];
  }
}
