// The state of boids on a square, for flock.wgsl and strip.wgsl.
//
// A cell of the grid has a fixed number of seats, for which its boids draw lots, so a crowd costs no more to look at.
// A seat or a mate is a priority or a similarity, above one more than a boid's number; zero is nobody.
//
// The square is cut into a strip for each part, and a part flies only the boids in its own. Every part knows each
// boid's strip and mates. Of other strips' places and seats, it knows only those that it needs.

// As in flock.ts.
const PLANE = 65536;
const CELLS = 8u;
const MEETINGS = 16u;
const MATES = 16u;
const BOID_BITS = 20u;
// As in strip.ts. A strip is made of whole bands.
const MOST_STRIPS = 32;
const BANDS = 256;

const BOID_MASK = (1u << BOID_BITS) - 1u;
const NOBODY = 0xffffffffu;
// How many of a boid's meetings are with its mates' mates.
const INTRODUCTIONS = 4u;
const SIGHT = PLANE / i32(CELLS);

struct Params {
  boids: u32,
  step: u32,
  steps: u32,
  least_similarity: u32,
  // The length of each half of `seats`.
  seats: u32,
  part: u32,
  parts: u32,
  // How many threads have work, in the kernels of strip.wgsl.
  threads: u32,
  // The first band of each strip but the first.
  cuts: array<vec4u, MOST_STRIPS / 4>,
}

struct Route {
  strip: u32,
  // A bit for each of the boid's words that all other parts are to be sent.
  news: u32,
  // A bit for each part that is to be sent its place: as a mate of a boid there, or as within sight of there.
  followers: atomic<u32>,
  onlookers: u32,
}

// These two have a half for even steps and a half for odd ones. A place is x, and y above it.
@group(0) @binding(0) var<storage, read_write> places: array<u32>;
@group(0) @binding(1) var<storage, read_write> seats: array<atomic<u32>>;
// The most similar boids that each has met: one for each remainder of their numbers.
@group(0) @binding(2) var<storage, read_write> mates: array<atomic<u32>>;
// The mates as they were before this step.
@group(0) @binding(3) var<storage, read_write> old_mates: array<u32>;
@group(0) @binding(4) var<storage, read_write> velocities: array<vec2i>;
@group(0) @binding(5) var<storage, read_write> routes: array<Route>;
@group(1) @binding(0) var<uniform> params: Params;

fn scramble(value: u32) -> u32 {
  var bits = (value ^ (value >> 16u)) * 0x7feb352du;
  bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
  return bits ^ (bits >> 16u);
}

fn boid_in(held: u32) -> u32 {
  return (held & BOID_MASK) - 1u;
}

fn place_word(boid: u32, step: u32) -> u32 {
  return (step % 2u) * params.boids + boid;
}

fn unpack_place(word: u32) -> vec2u {
  return vec2u(word & 0xffffu, word >> 16u);
}

fn place_of(boid: u32) -> vec2i {
  return vec2i(unpack_place(places[place_word(boid, params.step)]));
}

fn on_plane(place: vec2i) -> vec2u {
  return vec2u(clamp(place, vec2i(0), vec2i(PLANE - 1)));
}

fn band_at(y: i32) -> u32 {
  return u32(clamp(y, 0, PLANE - 1) / (PLANE / BANDS));
}

fn strip_at(y: i32) -> u32 {
  var strip = 0u;
  while (strip + 1u < params.parts && params.cuts[strip / 4u][strip % 4u] <= band_at(y)) {
    strip++;
  }
  return strip;
}

fn is_here(boid: u32) -> bool {
  return routes[boid].strip == params.part;
}

// For the first eighth of the steps the grid is one cell, so that any two boids can meet.
fn cells_across(step: u32) -> u32 {
  return select(CELLS, 1u, step < params.steps / 8u);
}

fn seat_at(place: vec2u, step: u32, lot: u32) -> u32 {
  let side = cells_across(step);
  let cell = place * side / u32(PLANE);
  let per_cell = params.seats / (side * side);
  return (step % 2u) * params.seats + (cell.y * side + cell.x) * per_cell + lot % per_cell;
}

// The lower bits choose a seat, and the upper ones are the priority.
fn seat_lot(boid: u32, step: u32) -> u32 {
  return scramble(boid + scramble(step + 1u));
}

fn land(boid: u32, place: vec2u, step: u32) {
  places[place_word(boid, step)] = place.x | (place.y << 16u);
  let lot = seat_lot(boid, step);
  atomicMax(&seats[seat_at(place, step, lot & BOID_MASK)], (lot & ~BOID_MASK) | (boid + 1u));
}

fn meeting_lot(meeting: u32) -> u32 {
  return scramble(meeting + scramble(~params.step));
}

fn mate_of_mate(boid: u32, lot: u32) -> u32 {
  let mate = boid_in(old_mates[boid * MATES + lot % MATES]);
  if (mate == NOBODY) {
    return NOBODY;
  }
  return boid_in(old_mates[mate * MATES + (lot >> 8u) % MATES]);
}
