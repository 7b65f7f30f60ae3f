// The order of values of every type. The two sides may be columns of different batches. Compiled with
// column.wgsl.

// Orders two values, each an offset into its heap and a length, by their bytes: -1, 0 or 1.
fn compareBytes(aHeap: Words, a: vec2u, bHeap: Words, b: vec2u) -> i32 {
  let shorter = min(a.y, b.y);
  for (var done = 0u; done < shorter; done += 4u) {
    let left = loadFourBytes(aHeap, a.x + done, a.x + shorter);
    let right = loadFourBytes(bHeap, b.x + done, b.x + shorter);
    if (left != right) {
      let firstDifferentByte = 0xffu << (firstTrailingBit(left ^ right) & 24u);
      return select(1, -1, (left & firstDifferentByte) < (right & firstDifferentByte));
    }
  }
  return i32(a.y > b.y) - i32(a.y < b.y);
}

// The order of each column's first row, as `a`'s traits ask: -1, 0 or 1.
fn compareCells(aWords: Words, aHeap: Words, a: Column, bWords: Words, bHeap: Words, b: Column) -> i32 {
  let direction = select(1, -1, hasTrait(a, IS_DESCENDING));
  // Two nulls have the same words.
  let presence = i32(isPresent(aWords, a)) - i32(isPresent(bWords, b));
  if (presence != 0) {
    return direction * select(presence, -presence, hasTrait(a, HAS_NULLS_GREATEST));
  }
  if (hasTrait(a, IS_IN_HEAP)) {
    let left = vec2u(aWords[wordIndex(a, 0u)], aWords[wordIndex(a, 1u)]);
    let right = vec2u(bWords[wordIndex(b, 0u)], bWords[wordIndex(b, 1u)]);
    return direction * compareBytes(aHeap, left, bHeap, right);
  }
  // The words of a negative float rise with its magnitude.
  let isReversed = hasTrait(a, IS_FLOAT) && aWords[wordIndex(a, a.valueWords - 1u)] >= 0x80000000u;
  var signBit = 0x80000000u;
  for (var word = a.valueWords; word > 0u; word--) {
    let left = aWords[wordIndex(a, word - 1u)] ^ signBit;
    let right = bWords[wordIndex(b, word - 1u)] ^ signBit;
    if (left != right) {
      let haveSameSign = ((left ^ right) & signBit) == 0u;
      return select(direction, -direction, (left < right) != (isReversed && haveSameSign));
    }
    signBit = 0u;
  }
  return 0;
}

// `compareCells` for two rows of one column.
fn compareRows(words: Words, heap: Words, column: Column, a: u32, b: u32) -> i32 {
  return compareCells(words, heap, fromRow(column, a), words, heap, fromRow(column, b));
}

// Adds a word to the hash by which a table finds a key.
fn stir(hash: u32, word: u32) -> u32 {
  let product = (hash ^ word) * 0x9e3779b1u;
  return product ^ (product >> 15u);
}
