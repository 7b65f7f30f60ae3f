// Looks rows up in an open-addressing table of keys. A slot holds the number of a key's row plus 1, or 0.
// Compiled with column.wgsl and compare.wgsl.

const INSERT_KEYS = 0u;

struct Pair {
  column: Column,
  keyColumn: Column,
}

struct Params {
  step: u32,
  rows: u32,
  slotMask: u32,
  keepsMatched: u32,
  pairCount: u32,
  @align(16) pairs: array<Pair, 511>,
}

// While the keys are inserted, they are the rows too.
@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read> heap: array<u32>;
@group(0) @binding(2) var<storage, read> keyWords: array<u32>;
@group(0) @binding(3) var<storage, read> keyHeap: array<u32>;
@group(0) @binding(4) var<storage, read_write> table: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> isKept: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

// Leaves out the null flags, which only one side may have.
fn hashRow(row: u32) -> u32 {
  var hash = 0u;
  for (var pair = 0u; pair < params.pairCount; pair++) {
    let cell = fromRow(params.pairs[pair].column, row);
    if (hasTrait(cell, IS_IN_HEAP)) {
      let start = words[wordIndex(cell, 0u)];
      let end = start + words[wordIndex(cell, 1u)];
      for (var offset = start; offset < end; offset += 4u) {
        hash = stir(hash, loadFourBytes(&heap, offset, end));
      }
    }
    for (var word = u32(hasTrait(cell, IS_IN_HEAP)); word < cell.valueWords; word++) {
      hash = stir(hash, words[wordIndex(cell, word)]);
    }
  }
  return stir(hash, 0u);
}

fn hasKey(row: u32, keyRow: u32) -> bool {
  for (var pair = 0u; pair < params.pairCount; pair++) {
    let cell = fromRow(params.pairs[pair].column, row);
    let key = fromRow(params.pairs[pair].keyColumn, keyRow);
    if (compareCells(&words, &heap, cell, &keyWords, &keyHeap, key) != 0) {
      return false;
    }
  }
  return true;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = threadIndex(id);
  if (row >= params.rows) {
    return;
  }
  let inserts = params.step == INSERT_KEYS;
  var slot = hashRow(row) & params.slotMask;
  var isMatched = false;
  // There are more slots than keys, so one lap always finds the key or a free slot.
  for (var probes = 0u; probes <= params.slotMask && !isMatched;) {
    var held = atomicLoad(&table[slot]);
    if (held == 0u) {
      if (!inserts) {
        break;
      }
      let claim = atomicCompareExchangeWeak(&table[slot], 0u, row + 1u);
      if (claim.exchanged) {
        break;
      }
      held = claim.old_value;
    }
    // It is still 0 only if the weak exchange failed for no reason, and then the slot is tried again.
    if (held != 0u) {
      isMatched = hasKey(row, held - 1u);
      slot = (slot + 1u) & params.slotMask;
      probes++;
    }
  }
  if (!inserts) {
    isKept[row] = u32(isMatched == (params.keepsMatched != 0u));
  }
}
