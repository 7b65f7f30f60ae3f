// As in signatures.ts. A term's number is below that of the postings, which must fit a slot and TERM_BITS.
const SLOTS = 64u;
const TERM_BITS = 22u;
const TERM_MASK = (1u << TERM_BITS) - 1u;
const FULL_WEIGHT = 511u;
