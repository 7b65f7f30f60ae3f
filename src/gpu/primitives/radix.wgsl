// One stable pass of a radix sort over row numbers. A thread owns a run of consecutive positions, and one
// counter per digit. Counters lie digit by digit, so their exclusive scan says where each thread's rows go.

const COUNT_DIGITS = 0u;

struct Params {
  step: u32,
  rows: u32,
  threads: u32,
  rowsPerThread: u32,
  digits: u32,
  firstKeyWord: u32,
  shift: u32,
  // Flips the sign bit in the last pass over signed keys.
  flip: u32,
  isFirstPass: u32,
}

@group(0) @binding(0) var<storage, read> keys: array<u32>;
@group(0) @binding(1) var<storage, read> order: array<u32>;
@group(0) @binding(2) var<storage, read_write> counters: array<u32>;
@group(0) @binding(3) var<storage, read_write> nextOrder: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

fn rowAt(position: u32) -> u32 {
  return select(order[position], position, params.isFirstPass != 0u);
}

fn counterOf(row: u32, thread: u32) -> u32 {
  let digit = ((keys[params.firstKeyWord + row] ^ params.flip) >> params.shift) & 0xffu;
  return digit * params.threads + thread;
}

fn countDigits(thread: u32) {
  if (thread >= params.threads) {
    return;
  }
  for (var digit = 0u; digit < params.digits; digit++) {
    counters[digit * params.threads + thread] = 0u;
  }
  let end = min((thread + 1u) * params.rowsPerThread, params.rows);
  for (var position = thread * params.rowsPerThread; position < end; position++) {
    counters[counterOf(rowAt(position), thread)]++;
  }
}

fn placeRows(thread: u32) {
  let end = min((thread + 1u) * params.rowsPerThread, params.rows);
  for (var position = thread * params.rowsPerThread; position < end; position++) {
    let row = rowAt(position);
    let counter = counterOf(row, thread);
    nextOrder[counters[counter]] = row;
    counters[counter]++;
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadIndex(id);
  if (params.step == COUNT_DIGITS) {
    countDigits(thread);
  } else {
    placeRows(thread);
  }
}
