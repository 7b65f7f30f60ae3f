// Prints a row as encoder.ts does, by the steps that gpu-encoder.ts lists. It runs twice: to measure, then to write.

struct Params {
  rows: u32,
  stride: u32,
  firstRow: u32,
  stepCount: u32,
  writes: u32,
}

// Some text, then a value or null.
struct Step {
  textStart: u32,
  textEnd: u32,
  kind: u32,
  plane: u32,
  // A number's scale, or a time's flags.
  detail: u32,
  // Holds 0 for a null, which then takes the place of the steps up to `stepAfter`. NEVER_NULL if there is none.
  presencePlane: u32,
  stepAfter: u32,
}

@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read> heap: array<u32>;
@group(0) @binding(2) var<storage, read> steps: array<Step>;
@group(0) @binding(3) var<storage, read> texts: array<u32>;
@group(0) @binding(4) var<storage, read> starts: array<u32>;
// The lengths, or the bytes.
@group(0) @binding(5) var<storage, read_write> output: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

const QUOTE = 0x22u;
const BACKSLASH = 0x5cu;
const IS_FOR_HOST = 1u;

var<private> position: u32;
var<private> pendingWord: u32;

// Rows lie at least three bytes apart and so share no word, which lets a thread store whole ones.
fn put_byte(byte: u32) {
  pendingWord |= byte << (8u * (position & 3u));
  position++;
  if ((position & 3u) == 0u) {
    storePendingWord();
  }
}

fn storePendingWord() {
  if (params.writes != 0u) {
    output[(position - 1u) >> 2u] = pendingWord;
  }
  pendingWord = 0u;
}

// Up to four, the first in the lowest bits.
fn put_bytes(bytes: u32, count: u32) {
  for (var index = 0u; index < count; index++) {
    put_byte((bytes >> (8u * index)) & 0xffu);
  }
}

fn wordOf(row: u32, plane: u32) -> u32 {
  return words[plane * params.stride + params.firstRow + row];
}

fn pairOf(row: u32, plane: u32) -> vec2u {
  return vec2u(wordOf(row, plane), wordOf(row, plane + 1u));
}

fn numberOf(row: u32, step: Step) -> I128 {
  if (step.kind == INT32) {
    return i128_from_i64(i64_from_i32(wordOf(row, step.plane)));
  }
  if (step.kind == INT64) {
    return i128_from_i64(pairOf(row, step.plane));
  }
  return I128(pairOf(row, step.plane), pairOf(row, step.plane + 2u));
}

// What follows the backslash.
fn escapeLetter(byte: u32) -> u32 {
  switch (byte) {
    case 0x08u: { return 0x62u; } // b
    case 0x09u: { return 0x74u; } // t
    case 0x0au: { return 0x6eu; } // n
    case 0x0cu: { return 0x66u; } // f
    case 0x0du: { return 0x72u; } // r
    case QUOTE, BACKSLASH: { return byte; }
    default: { return 0x75u; } // u
  }
}

fn putEscape(byte: u32) {
  let letter = escapeLetter(byte);
  put_bytes(BACKSLASH | (letter << 8u), 2u);
  if (letter == 0x75u) {
    let low = byte & 0xfu;
    let lowDigit = low + select(0x30u, 0x57u, low > 9u);
    put_bytes(0x303030u | ((byte >> 4u) << 16u) | (lowDigit << 24u), 4u);
  }
}

fn putString(start: u32, length: u32) {
  put_byte(QUOTE);
  for (var offset = start; offset < start + min(length, MAX_ROW_BYTES); offset++) {
    let byte = loadByte(&heap, offset);
    if (byte >= 0x20u && byte != QUOTE && byte != BACKSLASH) {
      put_byte(byte);
    } else {
      putEscape(byte);
    }
  }
  put_byte(QUOTE);
}

fn putTimePart(mark: u32, value: i32, width: i32) {
  put_byte(mark);
  put_digits(value, width);
}

fn putClock(at: Calendar, flags: u32) {
  putTimePart(select(0x20u, 0x54u, (flags & HAS_T) != 0u), at.hour, 2);
  putTimePart(0x3au, at.minute, 2);
  putTimePart(0x3au, at.second, 2);
  var fraction = at.millisecond;
  var width = 3;
  for (; (flags & KEEPS_ZEROS) == 0u && width > 0 && fraction % 10 == 0; fraction /= 10) {
    width--;
  }
  if (width > 0) {
    putTimePart(0x2eu, fraction, width);
  }
}

fn putTime(time: I64, flags: u32) {
  let at = calendar_of(i64_within(time, MIN_TIME, MAX_TIME, IS_FOR_HOST));
  if (fault != 0u) {
    return;
  }
  putTimePart(QUOTE, at.year, 4);
  putTimePart(0x2du, at.month, 2);
  putTimePart(0x2du, at.dayOfMonth, 2);
  if ((flags & HAS_CLOCK) != 0u) {
    putClock(at, flags);
  }
  if ((flags & HAS_ZONE) != 0u) {
    put_byte(0x5au);
  }
  put_byte(QUOTE);
}

fn putValue(row: u32, step: Step) {
  switch (step.kind) {
    case BOOLEAN: {
      // "tru" or "fals", and "e".
      let isTrue = wordOf(row, step.plane) != 0u;
      put_bytes(select(0x736c6166u, 0x757274u, isTrue), select(4u, 3u, isTrue));
      put_byte(0x65u);
    }
    case INT32, INT64, INT128: {
      put_decimal(numberOf(row, step), step.detail);
    }
    case STRING: {
      putString(wordOf(row, step.plane), wordOf(row, step.plane + 1u));
    }
    case TIME: {
      putTime(pairOf(row, step.plane), step.detail);
    }
    default: {}
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = threadIndex(id);
  if (row >= params.rows) {
    return;
  }
  if (params.writes != 0u) {
    position = starts[row];
  }
  let start = position;
  for (var index = 0u; index < params.stepCount && fault == 0u;) {
    let step = steps[index];
    for (var offset = step.textStart; offset < step.textEnd; offset++) {
      put_byte(loadByte(&texts, offset));
    }
    if (step.presencePlane != NEVER_NULL && wordOf(row, step.presencePlane) == 0u) {
      put_bytes(0x6c6c756eu, 4u); // null
      index = step.stepAfter;
    } else {
      putValue(row, step);
      index++;
    }
    raise_if(position - start > MAX_ROW_BYTES, IS_FOR_HOST);
  }
  if (params.writes == 0u) {
    output[row] = select(position, FOR_HOST, fault != 0u);
  } else if ((position & 3u) != 0u) {
    storePendingWord();
  }
}
