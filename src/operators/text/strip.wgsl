// Compiled with boids.wgsl. Tells other parts what they need of this strip's boids, twice in a step:
//
//   meet ▸ find_followers ▸ exchange ▸ fly ▸ find_onlookers ▸ exchange
//
// A message is a list of updates in order of boid. An update is the address of one of a boid's words, and its value.

// A boid's words are its mates, and then these.
const PLACE = MATES;
const VELOCITY = MATES + 1u;
const WORDS = 32u;
// As in strip.ts. One thread lists so many boids' updates for one part.
const GROUP = 16u;

// For each part and group: how many updates it has, and then how many come before them. Or for each band, its boids.
@group(0) @binding(6) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> updates: array<vec2u>;

fn follow(mate: u32, strip: u32) {
  if (mate != NOBODY && is_here(mate)) {
    atomicOr(&routes[mate].followers, 1u << strip);
  }
}

// A boid steers toward its mates wherever they are. Its introductions may be making new ones in its own part just now,
// so they count too. That spares asking for places, which would take a third exchange.
@compute @workgroup_size(WORKGROUP_SIZE)
fn find_followers(@builtin(global_invocation_id) id: vec3u) {
  let boid = threadIndex(id);
  if (boid >= params.boids) {
    return;
  }
  let strip = routes[boid].strip;
  var news = 0u;
  for (var slot = 0u; slot < MATES; slot++) {
    let held = atomicLoad(&mates[boid * MATES + slot]);
    news |= u32(held != old_mates[boid * MATES + slot]) << slot;
    if (strip != params.part) {
      follow(boid_in(held), strip);
    }
  }
  routes[boid].news = news;
  routes[boid].onlookers = 0u;
  if (strip != params.part) {
    for (var meeting = 0u; meeting < INTRODUCTIONS; meeting++) {
      follow(mate_of_mate(boid, meeting_lot(boid * MEETINGS + meeting)), strip);
    }
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn count_bands(@builtin(global_invocation_id) id: vec3u) {
  let boid = threadIndex(id);
  if (boid < params.boids && is_here(boid)) {
    atomicAdd(&counts[band_at(place_of(boid).y)], 1u);
  }
}

// The strips from which a boid can be met. One that has lost its seat to a boid of this part cannot be met at all.
fn strips_in_sight(boid: u32, place: vec2i) -> u32 {
  let seat = seat_at(vec2u(place), params.step, seat_lot(boid, params.step) & BOID_MASK);
  let height = PLANE / i32(cells_across(params.step));
  let top = place.y / height * height;
  let first = strip_at(top - SIGHT);
  let last = strip_at(top + height + SIGHT - 1);
  return select(0u, (2u << last) - (1u << first), boid_in(atomicLoad(&seats[seat])) == boid);
}

// Moves boids to the strips in which they now are. All parts hear of a move, and of where a boid comes to rest.
@compute @workgroup_size(WORKGROUP_SIZE)
fn find_onlookers(@builtin(global_invocation_id) id: vec3u) {
  let boid = threadIndex(id);
  if (boid >= params.boids) {
    return;
  }
  var news = 0u;
  if (is_here(boid)) {
    let place = place_of(boid);
    routes[boid].strip = strip_at(place.y);
    routes[boid].onlookers = strips_in_sight(boid, place);
    news = u32(!is_here(boid) || params.step == params.steps) << PLACE;
  }
  routes[boid].news = news;
  atomicStore(&routes[boid].followers, 0u);
}

// A bit for each word of the boid that a part is to be sent.
fn words_for(part: u32, boid: u32) -> u32 {
  let news = routes[boid].news;
  let needs_place = ((atomicLoad(&routes[boid].followers) | routes[boid].onlookers) >> part) & 1u;
  let moves_there = (news >> PLACE) != 0u && routes[boid].strip == part;
  return select(news | (needs_place << PLACE) | (select(0u, 3u, moves_there) << VELOCITY), 0u, part == params.part);
}

fn value_of(boid: u32, word: u32) -> u32 {
  if (word < MATES) {
    return atomicLoad(&mates[boid * MATES + word]);
  }
  if (word == PLACE) {
    return places[place_word(boid, params.step)];
  }
  return bitcast<u32>(velocities[boid][word - VELOCITY]);
}

struct Group {
  receiver: u32,
  first: u32,
  end: u32,
}

fn group_of(thread: u32) -> Group {
  let groups = params.threads / params.parts;
  let first = thread % groups * GROUP;
  return Group(thread / groups, first, min(first + GROUP, params.boids));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn count_updates(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadIndex(id);
  if (thread >= params.threads) {
    return;
  }
  let group = group_of(thread);
  var count = 0u;
  for (var boid = group.first; boid < group.end; boid++) {
    count += countOneBits(words_for(group.receiver, boid));
  }
  atomicStore(&counts[thread], count);
}

// If `updates` is too small, WebGPU keeps the writes inside it, and the host asks again.
@compute @workgroup_size(WORKGROUP_SIZE)
fn list_updates(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadIndex(id);
  if (thread >= params.threads) {
    return;
  }
  let group = group_of(thread);
  var at = atomicLoad(&counts[thread]);
  for (var boid = group.first; boid < group.end; boid++) {
    for (var left = words_for(group.receiver, boid); left != 0u; left &= left - 1u) {
      let word = firstTrailingBit(left);
      updates[at] = vec2u(boid * WORDS + word, value_of(boid, word));
      at++;
    }
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn apply_updates(@builtin(global_invocation_id) id: vec3u) {
  let at = threadIndex(id);
  if (at >= params.threads) {
    return;
  }
  let boid = updates[at].x / WORDS;
  let word = updates[at].x % WORDS;
  let value = updates[at].y;
  if (word < MATES) {
    atomicMax(&mates[boid * MATES + word], value);
  } else if (word == PLACE) {
    let place = unpack_place(value);
    land(boid, place, params.step);
    routes[boid].strip = strip_at(i32(place.y));
  } else if (word == VELOCITY) {
    // Two threads may not write halves of one vector, so this one takes the next update too.
    velocities[boid] = bitcast<vec2i>(vec2u(value, updates[at + 1u].y));
  }
}
