// Compiled with scan.wgsl. It scans one item more than there are values, to leave their total at the end.

struct Params {
  step: u32,
  count: u32,
  itemsPerThread: u32,
  firstWord: u32,
}

@group(0) @binding(1) var<storage, read> values: array<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

alias Item = u32;

// Saturates, so that a total too large for any buffer cannot pass for a small one.
fn combine(a: Item, b: Item) -> Item {
  return a + min(b, ~a);
}

fn loadItem(index: u32) -> Item {
  if (index + 1u == params.count) {
    return 0u;
  }
  return values[params.firstWord + index];
}

fn storeItem(index: u32, before: Item, through: Item) {
  sums[index] = before;
}
