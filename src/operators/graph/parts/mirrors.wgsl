// Copies some planes of vertices to their mirrors in another part. A message has a record for each vertex: its place
// among those mirrors, unless all are sent, and then its words. Compiled with marks.wgsl.

struct Params {
  items: u32,
  vertices: u32,
  // 1 if only the members of a subset are sent, and else 0.
  place_words: u32,
  plane_count: u32,
  first_mirror: u32,
  @align(16) planes: array<vec4u, 1022>,
}

@group(0) @binding(0) var<storage, read_write> vertices: array<u32>;
// The vertices that the other part mirrors; for `unpack`, a message.
@group(0) @binding(1) var<storage, read> input: array<u32>;
// For each of those, how many members come before it.
@group(0) @binding(2) var<storage, read> members_before: array<u32>;
@group(0) @binding(3) var<storage, read_write> marks: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> output: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

fn word_of(vertex: u32, plane: u32) -> u32 {
  return params.planes[plane >> 2u][plane & 3u] * params.vertices + vertex;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_members(@builtin(global_invocation_id) id: vec3u) {
  let place = threadIndex(id);
  if (place < params.items) {
    output[place] = u32(is_marked(input[place]));
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn pack(@builtin(global_invocation_id) id: vec3u) {
  let place = threadIndex(id);
  if (place >= params.items) {
    return;
  }
  var first_word = place * params.plane_count;
  if (params.place_words != 0u) {
    if (!is_marked(input[place])) {
      return;
    }
    first_word = members_before[place] * (1u + params.plane_count) + 1u;
    output[first_word - 1u] = place;
  }
  for (var plane = 0u; plane < params.plane_count; plane++) {
    output[first_word + plane] = vertices[word_of(input[place], plane)];
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn unpack(@builtin(global_invocation_id) id: vec3u) {
  let record = threadIndex(id);
  if (record >= params.items) {
    return;
  }
  let first_word = record * (params.place_words + params.plane_count) + params.place_words;
  var mirror = params.first_mirror + record;
  if (params.place_words != 0u) {
    mirror = params.first_mirror + input[first_word - 1u];
    mark(mirror);
  }
  for (var plane = 0u; plane < params.plane_count; plane++) {
    vertices[word_of(mirror, plane)] = input[first_word + plane];
  }
}
