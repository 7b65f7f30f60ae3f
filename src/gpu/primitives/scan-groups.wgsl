// Compiled with scan.wgsl. Counts the groups that begin before each row, and after the last row all of them.

struct Params {
  step: u32,
  count: u32,
  itemsPerThread: u32,
}

@group(0) @binding(1) var<storage, read> table: array<u32>;
@group(0) @binding(2) var<storage, read> slots: array<u32>;
@group(0) @binding(3) var<storage, read_write> groupsBefore: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

alias Item = u32;

fn combine(a: Item, b: Item) -> Item {
  return a + b;
}

fn loadItem(row: u32) -> Item {
  return u32(row + 1u < params.count && table[slots[row]] == ~row);
}

fn storeItem(row: u32, before: Item, through: Item) {
  groupsBefore[row] = before;
}
