// Numbers the distinct ids among the edges' ends: all the sources, then all the targets. A slot of the table holds
// 0, or one more than some end with its id. Ids stay in the input, so one atomic word says all there is to know.
// Compiled with column.wgsl and compare.wgsl.

struct Params {
  sources: Column,
  targets: Column,
  edges: u32,
  slot_mask: u32,
  // Of `insert`, the most ids that the table is to take. After that, how many there are.
  vertices: u32,
}

@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read> heap: array<u32>;
@group(0) @binding(2) var<storage, read_write> table: array<atomic<u32>>;
// How many slots were claimed, then those slots.
@group(0) @binding(3) var<storage, read_write> claims: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> output: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

const NO_VERTEX = 0xffffffffu;
const PATIENT_PROBES = 8u;

fn cell_of(end: u32) -> Column {
  if (end < params.edges) {
    return fromRow(params.sources, end);
  }
  return fromRow(params.targets, end - params.edges);
}

fn id_in(cell: Column) -> vec2u {
  if (cell.valueWords == 1u) {
    return vec2u(words[cell.firstWord], 0u);
  }
  return vec2u(words[cell.firstWord], words[wordIndex(cell, 1u)]);
}

fn hash_of(id: vec2u) -> u32 {
  var hash = stir(0u, id.y);
  if (!hasTrait(params.sources, IS_IN_HEAP)) {
    return stir(stir(hash, id.x), 0u);
  }
  for (var offset = id.x; offset < id.x + id.y; offset += 4u) {
    hash = stir(hash, loadFourBytes(&heap, offset, id.x + id.y));
  }
  return stir(hash, 0u);
}

fn are_equal(a: vec2u, b: vec2u) -> bool {
  if (hasTrait(params.sources, IS_IN_HEAP) && a.y == b.y) {
    return compareBytes(&heap, a, &heap, b) == 0;
  }
  return all(a == b);
}

// Gives up once the table is too full. The host then tries a larger one.
fn slot_of(end: u32, id: vec2u) -> u32 {
  var slot = hash_of(id) & params.slot_mask;
  for (var probes = 0u; probes <= params.slot_mask;) {
    var held = atomicLoad(&table[slot]);
    if (held == 0u) {
      let claim = atomicCompareExchangeWeak(&table[slot], 0u, end + 1u);
      if (claim.exchanged) {
        let number = atomicAdd(&claims[0], 1u);
        if (number < params.vertices) {
          atomicStore(&claims[1u + number], slot);
        }
        break;
      }
      held = claim.old_value;
    }
    // It is still 0 only if the weak exchange failed for no reason, and then the slot is tried again.
    if (held != 0u) {
      if (are_equal(id, id_in(cell_of(held - 1u)))) {
        break;
      }
      if (probes >= PATIENT_PROBES && atomicLoad(&claims[0]) > params.vertices) {
        break;
      }
      slot = (slot + 1u) & params.slot_mask;
      probes++;
    }
  }
  return slot;
}

// Outputs each end's slot.
@compute @workgroup_size(WORKGROUP_SIZE)
fn insert(@builtin(global_invocation_id) id: vec3u) {
  let end = threadIndex(id);
  if (end >= 2u * params.edges) {
    return;
  }
  let cell = cell_of(end);
  var slot = NO_VERTEX;
  if (isPresent(&words, cell)) {
    slot = slot_of(end, id_in(cell));
  }
  output[end] = slot;
}

// Outputs a batch of the slots and their ids.
@compute @workgroup_size(WORKGROUP_SIZE)
fn list_ids(@builtin(global_invocation_id) id: vec3u) {
  let number = threadIndex(id);
  if (number >= params.vertices) {
    return;
  }
  let slot = atomicLoad(&claims[1u + number]);
  let cell = cell_of(atomicLoad(&table[slot]) - 1u);
  output[number] = slot;
  for (var word = 0u; word < cell.valueWords; word++) {
    output[(1u + word) * params.vertices + number] = words[wordIndex(cell, word)];
  }
}

// `words` is that batch, sorted. From here on a slot holds its id's rank.
@compute @workgroup_size(WORKGROUP_SIZE)
fn rank_slots(@builtin(global_invocation_id) id: vec3u) {
  let rank = threadIndex(id);
  if (rank < params.vertices) {
    atomicStore(&table[words[rank]], rank);
  }
}
