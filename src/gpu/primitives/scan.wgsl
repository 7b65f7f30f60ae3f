// A prefix scan in two dispatches of at most WORKGROUP_SIZE workgroups, none of which waits for another.
// It is compiled with a file that supplies the other bindings, and
//
//   alias Item                                   whose zero value is neutral
//   fn combine(a: Item, b: Item) -> Item         associative and commutative
//   fn loadItem(index: u32) -> Item
//   fn storeItem(index: u32, before: Item, through: Item)
//   params.step, params.count, params.itemsPerThread

@group(0) @binding(0) var<storage, read_write> blockTotals: array<Item>;

var<workgroup> threadTotals: array<Item, WORKGROUP_SIZE>;
var<workgroup> runTotals: array<Item, RUNS>;
var<workgroup> earlierBlocks: Item;

const TOTAL_BLOCKS = 0u;
const RUNS = 16u;
const RUN_LENGTH = WORKGROUP_SIZE / RUNS;

fn threadTotal(thread: u32) -> Item {
  let start = thread * params.itemsPerThread;
  let end = min(start + params.itemsPerThread, params.count);
  var total = Item();
  for (var index = start; index < end; index++) {
    total = combine(total, loadItem(index));
  }
  return total;
}

// Combines the items of the workgroup's threads before this one.
fn scanWorkgroup(local: u32, item: Item) -> Item {
  threadTotals[local] = item;
  workgroupBarrier();
  if (local < RUNS) {
    var total = Item();
    for (var thread = local * RUN_LENGTH; thread < (local + 1u) * RUN_LENGTH; thread++) {
      let next = threadTotals[thread];
      threadTotals[thread] = total;
      total = combine(total, next);
    }
    runTotals[local] = total;
  }
  workgroupBarrier();
  var before = threadTotals[local];
  for (var run = 0u; run < local / RUN_LENGTH; run++) {
    before = combine(before, runTotals[run]);
  }
  return before;
}

fn totalOfBlocks(count: u32) -> Item {
  var total = Item();
  for (var block = 0u; block < count; block++) {
    total = combine(total, blockTotals[block]);
  }
  return total;
}

fn storeItems(thread: u32, earlier: Item) {
  var before = earlier;
  let start = thread * params.itemsPerThread;
  let end = min(start + params.itemsPerThread, params.count);
  for (var index = start; index < end; index++) {
    let through = combine(before, loadItem(index));
    storeItem(index, before, through);
    before = through;
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
  let block = id.x / WORKGROUP_SIZE;
  if (params.step != TOTAL_BLOCKS && local == 0u) {
    earlierBlocks = totalOfBlocks(block);
  }
  let total = threadTotal(id.x);
  let earlierThreads = scanWorkgroup(local, total);
  if (params.step != TOTAL_BLOCKS) {
    storeItems(id.x, combine(earlierBlocks, earlierThreads));
  } else if (local == WORKGROUP_SIZE - 1u) {
    blockTotals[block] = combine(earlierThreads, total);
  }
}
