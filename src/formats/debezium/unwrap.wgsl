// Finds each record's payload, where that is plain to see. See gpu-unwrapping.ts.

struct Params {
  rows: u32,
  firstStart: u32,
  firstLength: u32,
  headBytes: u32,
}

@group(0) @binding(0) var<storage, read> bytes: array<u32>;
@group(0) @binding(1) var<storage, read> index: array<u32>;
@group(0) @binding(2) var<storage, read> head: array<u32>;
// Each payload's start, and then each one's length.
@group(0) @binding(3) var<storage, read_write> payloads: array<u32>;
// Zero at first. A word for each form, which is set if some record has that form.
@group(0) @binding(4) var<storage, read_write> forms: array<atomic<u32>>;
@group(1) @binding(0) var<uniform> params: Params;

const OPEN = 0x7bu;
const CLOSE = 0x7du;
// In ASCII, the first byte lowest: {" and {"schema and {"payloa
const FIRST_MEMBER = 0x227bu;
const SCHEMA_FIRST = vec2u(0x6373227bu, 0x616d6568u);
const PAYLOAD_FIRST = vec2u(0x6170227bu, 0x616f6c79u);

fn hasHead(start: u32) -> bool {
  for (var at = 0u; at < params.headBytes; at += 4u) {
    if (loadFourBytes(&bytes, start + at, start + params.headBytes) != head[at / 4u]) {
      return false;
    }
  }
  return true;
}

fn formOf(start: u32, end: u32) -> u32 {
  let first = vec2u(loadFourBytes(&bytes, start, end), loadFourBytes(&bytes, start + 4u, end));
  if ((first.x & 0xffffu) == FIRST_MEMBER && any(first != SCHEMA_FIRST) && any(first != PAYLOAD_FIRST)) {
    return FORM_BARE;
  }
  let payload = start + params.headBytes;
  let isWrapped = params.headBytes > 0u && payload + 1u < end
    && loadByte(&bytes, payload) == OPEN && loadByte(&bytes, end - 1u) == CLOSE && hasHead(start);
  return select(FORM_OTHER, FORM_WRAPPED, isWrapped);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = threadIndex(id);
  if (row >= params.rows) {
    return;
  }
  var start = index[params.firstStart + row];
  var length = index[params.firstLength + row];
  // A tombstone has no form.
  if (i32(length) >= 0) {
    let form = formOf(start, start + length);
    if (atomicLoad(&forms[form]) == 0u) {
      atomicStore(&forms[form], 1u);
    }
    if (form == FORM_WRAPPED) {
      start += params.headBytes;
      length -= params.headBytes + 1u;
    }
  }
  payloads[row] = start;
  payloads[params.rows + row] = length;
}
