// Gives a part's postings the numbers and the document frequencies that their terms have in the whole window.

struct Params {
  postings: u32,
  terms: u32,
  // Where `totals` has its two planes.
  numbers: u32,
  frequencies: u32,
}

// For each of the part's terms, its number in the part. They ascend.
@group(0) @binding(0) var<storage, read> local_numbers: array<u32>;
// For each of those, its number in the window, and how many of the window's documents have it.
@group(0) @binding(1) var<storage, read> totals: array<u32>;
// In the planes of `POSTING_TYPES`.
@group(0) @binding(2) var<storage, read_write> postings: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

@compute @workgroup_size(WORKGROUP_SIZE)
fn renumber_terms(@builtin(global_invocation_id) id: vec3u) {
  let row = threadIndex(id);
  if (row < params.postings) {
    let term = findRange(&local_numbers, params.terms, postings[params.postings + row]);
    postings[params.postings + row] = totals[params.numbers + term];
    postings[5u * params.postings + row] = totals[params.frequencies + term];
  }
}
