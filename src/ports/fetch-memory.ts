/** Memory that a device can copy from. What a socket reads into it, the host need neither checksum nor copy. */
export interface FetchMemory {
  /**
   * Undefined if ordinary memory would do better. Should the memory go away before it is released, `onRevoked` must
   * stop all writing to it at once.
   */
  lend(size: number, onRevoked: () => void): Loan | undefined;
}

export interface Loan {
  /** At least the size that was asked for. */
  readonly memory: ArrayBufferLike;
  /**
   * Copies the bytes to the device, and gives the CRC-32C of each range, whose start and end are in `bounds`.
   * Call it once. It detaches `memory`, and puts another in its place, with the same bytes, which must not change.
   */
  send(bounds: readonly number[]): Promise<Uint32Array>;
  release(): void;
}
