// Finds each row's group in an open-addressing table. A slot holds the complement of the least row with its
// key, or 0. Keys stay in the input, which no thread writes, so one atomic word says all there is to know.

struct KeyColumn {
  firstWord: u32,
  planes: u32,
  isInHeap: u32,
  padding: u32,
}

struct Params {
  rows: u32,
  stride: u32,
  slotMask: u32,
  keyColumns: u32,
  keys: array<KeyColumn, 1023>,
}

@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read> heap: array<u32>;
@group(0) @binding(2) var<storage, read_write> table: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> slots: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

fn keyWord(key: KeyColumn, plane: u32, row: u32) -> u32 {
  return words[key.firstWord + plane * params.stride + row];
}

fn hashKey(row: u32) -> u32 {
  var hash = 0u;
  for (var column = 0u; column < params.keyColumns; column++) {
    let key = params.keys[column];
    // The first plane of a value in the heap is its offset, which is no part of the value.
    for (var plane = key.isInHeap; plane < key.planes; plane++) {
      hash = stir(hash, keyWord(key, plane, row));
    }
    if (key.isInHeap != 0u) {
      let start = keyWord(key, 0u, row);
      let end = start + keyWord(key, 1u, row);
      for (var offset = start; offset < end; offset += 4u) {
        hash = stir(hash, loadFourBytes(&heap, offset, end));
      }
    }
  }
  return stir(hash, 0u);
}

fn haveSameKey(a: u32, b: u32) -> bool {
  for (var column = 0u; column < params.keyColumns; column++) {
    let key = params.keys[column];
    for (var plane = key.isInHeap; plane < key.planes; plane++) {
      if (keyWord(key, plane, a) != keyWord(key, plane, b)) {
        return false;
      }
    }
    if (key.isInHeap != 0u) {
      let length = keyWord(key, 1u, a);
      let left = vec2u(keyWord(key, 0u, a), length);
      let right = vec2u(keyWord(key, 0u, b), length);
      if (left.x != right.x && compareBytes(&heap, left, &heap, right) != 0) {
        return false;
      }
    }
  }
  return true;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn insert(@builtin(global_invocation_id) id: vec3u) {
  let row = threadIndex(id);
  if (row >= params.rows) {
    return;
  }
  var slot = hashKey(row) & params.slotMask;
  // There are more slots than rows, so one lap always finds the key or a free slot.
  for (var probes = 0u; probes <= params.slotMask;) {
    var held = atomicLoad(&table[slot]);
    if (held == 0u) {
      let claim = atomicCompareExchangeWeak(&table[slot], 0u, ~row);
      if (claim.exchanged) {
        break;
      }
      held = claim.old_value;
    }
    // It is still 0 only if the weak exchange failed for no reason, and then the slot is tried again.
    if (held != 0u) {
      if (haveSameKey(row, ~held)) {
        if (row < ~held) {
          atomicMax(&table[slot], ~row);
        }
        break;
      }
      slot = (slot + 1u) & params.slotMask;
      probes++;
    }
  }
  slots[row] = slot;
}
