// Compiled with scan.wgsl and search.wgsl. Takes the running maximum of (segment, time): a later segment
// beats any time, so each one starts afresh.

struct Params {
  step: u32,
  count: u32,
  itemsPerThread: u32,
  segments: u32,
  stride: u32,
  firstTimeWord: u32,
  isNullable: u32,
  ceilingLow: u32,
  ceilingHigh: u32,
  firstTargetWord: u32,
}

@group(0) @binding(1) var<storage, read> words: array<u32>;
// Each segment's first row, the number of rows, then each segment's seed, low word first.
@group(0) @binding(2) var<storage, read> segments: array<u32>;
@group(0) @binding(3) var<storage, read_write> targetWords: array<u32>;
@group(0) @binding(4) var<storage, read_write> maxima: array<vec2u>;
@group(1) @binding(0) var<uniform> params: Params;

// The segment, the time's high word with its sign bit flipped, and its low word.
alias Item = vec3u;

const SIGN_BIT = 0x80000000u;

fn isAbove(a: Item, b: Item) -> bool {
  return a.x > b.x || (a.x == b.x && (a.y > b.y || (a.y == b.y && a.z > b.z)));
}

fn combine(a: Item, b: Item) -> Item {
  return select(b, a, isAbove(a, b));
}

fn loadItem(row: u32) -> Item {
  let segment = findRange(&segments, params.segments, row);
  let seedWord = params.segments + 1u + 2u * segment;
  let seed = Item(segment, segments[seedWord + 1u] ^ SIGN_BIT, segments[seedWord]);
  let timeWord = params.firstTimeWord + row;
  let time = Item(segment, words[timeWord + params.stride] ^ SIGN_BIT, words[timeWord]);
  let isNull = params.isNullable != 0u && words[timeWord + 2u * params.stride] == 0u;
  let ceiling = Item(segment, params.ceilingHigh ^ SIGN_BIT, params.ceilingLow);
  return select(combine(seed, time), seed, isNull || isAbove(time, ceiling));
}

fn storeItem(row: u32, before: Item, through: Item) {
  let maximum = vec2u(through.z, through.y ^ SIGN_BIT);
  targetWords[params.firstTargetWord + row] = maximum.x;
  targetWords[params.firstTargetWord + params.count + row] = maximum.y;
  if (row + 1u == segments[through.x + 1u]) {
    maxima[through.x] = maximum;
  }
}
