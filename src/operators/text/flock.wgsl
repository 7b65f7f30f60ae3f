// Compiled with boids.wgsl. In each step, every boid meets a few others and then flies. Integers and maxima make the
// outcome independent of the order of threads, of the adapter, and of the number of parts.

const PULL_RANGE = 2 * SIGHT;
const PUSH_RANGE = 3 * SIGHT / 2;
// A cosine of one.
const ALIKE = 4096;

@group(0) @binding(6) var<storage, read> signatures: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> forces: array<vec2i>;

fn similarity_of(boid: u32, other: u32) -> u32 {
  var products = vec4u();
  for (var part = 0u; part < SLOTS / 4u; part++) {
    let left = signatures[boid * (SLOTS / 4u) + part];
    let right = signatures[other * (SLOTS / 4u) + part];
    let is_same_term = ((left ^ right) & vec4u(TERM_MASK)) == vec4u();
    products += select(vec4u(), (left >> vec4u(TERM_BITS)) * (right >> vec4u(TERM_BITS)), is_same_term);
  }
  return min(dot(products, vec4u(1u)) / 64u, u32(ALIKE) - 1u);
}

// From the boid's own cell or one of the eight around it.
fn neighbour(boid: u32, lot: u32) -> u32 {
  let glance = (2 * vec2i(vec2u(lot, lot >> 6u) & vec2u(63u)) - 63) * (SIGHT / 64);
  return boid_in(atomicLoad(&seats[seat_at(on_plane(place_of(boid) + glance), params.step, lot >> 12u)]));
}

fn force_of(toward: vec2i, similarity: u32) -> vec2i {
  let span = abs(toward);
  let apart = max(span.x, span.y) + 3 * min(span.x, span.y) / 8 + 1;
  if (similarity >= params.least_similarity) {
    return select(vec2i(), toward * i32(similarity) / (8 * ALIKE), apart < PULL_RANGE);
  }
  return -toward * max(PUSH_RANGE - apart, 0) / (16 * apart);
}

fn befriend(boid: u32, other: u32, similarity: u32) {
  atomicMax(&mates[boid * MATES + other % MATES], (similarity << BOID_BITS) | (other + 1u));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
  let boid = threadIndex(id);
  if (boid < params.boids) {
    let lot = scramble(boid + 1u);
    let place = u32(PLANE) / 4u + vec2u(lot & 0x7fffu, lot >> 17u);
    land(boid, place, 0u);
    routes[boid].strip = strip_at(i32(place.y));
  }
}

// A thread for each meeting. They also empty the next step's seats.
@compute @workgroup_size(WORKGROUP_SIZE)
fn meet(@builtin(global_invocation_id) id: vec3u) {
  let meeting = threadIndex(id);
  if (meeting < params.seats) {
    atomicStore(&seats[((params.step + 1u) % 2u) * params.seats + meeting], 0u);
  }
  let boid = meeting / MEETINGS;
  if (boid >= params.boids || !is_here(boid)) {
    return;
  }
  let lot = meeting_lot(meeting);
  let is_introduction = meeting % MEETINGS < INTRODUCTIONS;
  var other: u32;
  if (is_introduction) {
    other = mate_of_mate(boid, lot);
  } else {
    other = neighbour(boid, lot);
  }
  var force = vec2i();
  if (other != NOBODY && other != boid) {
    let similarity = similarity_of(boid, other);
    if (similarity >= params.least_similarity) {
      befriend(boid, other, similarity);
      befriend(other, boid, similarity);
    }
    if (!is_introduction) {
      force = force_of(place_of(other) - place_of(boid), similarity);
    }
  }
  forces[meeting] = force;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn fly(@builtin(global_invocation_id) id: vec3u) {
  let boid = threadIndex(id);
  if (boid >= params.boids) {
    return;
  }
  let flies_here = is_here(boid);
  let place = place_of(boid);
  var toward_mates = vec2i();
  var weights = 0;
  for (var slot = boid * MATES; slot < (boid + 1u) * MATES; slot++) {
    let held = atomicLoad(&mates[slot]);
    old_mates[slot] = held;
    if (flies_here && held != 0u) {
      let similarity = i32(held >> BOID_BITS);
      let weight = similarity * similarity / 1024 + 1;
      // In sixteenths, so that the sum fits.
      toward_mates += weight * ((place_of(boid_in(held)) - place) / 16);
      weights += weight;
    }
  }
  if (!flies_here) {
    return;
  }
  var force = vec2i();
  for (var meeting = boid * MEETINGS; meeting < (boid + 1u) * MEETINGS; meeting++) {
    force += forces[meeting];
  }
  // Neighbours count for less and less in the last quarter, so that flocks draw together.
  let heat = i32(min(4u * (params.steps - params.step), params.steps));
  let half_way = 8 * (toward_mates / max(weights, 1));
  let velocity = velocities[boid] / 2 + force * heat / i32(params.steps) + half_way;
  velocities[boid] = velocity;
  land(boid, on_plane(place + velocity), params.step + 1u);
}

// Leaves in the other half of `places` whether each boid has a mate.
@compute @workgroup_size(WORKGROUP_SIZE)
fn find_loners(@builtin(global_invocation_id) id: vec3u) {
  let boid = threadIndex(id);
  if (boid < params.boids) {
    var held = 0u;
    for (var slot = boid * MATES; slot < (boid + 1u) * MATES; slot++) {
      held |= old_mates[slot];
    }
    places[place_word(boid, params.step + 1u)] = u32(held != 0u);
  }
}
