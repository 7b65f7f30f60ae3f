/** Finds where each record of a text begins and ends. It allocates nothing for a record. */
export abstract class Cutter {
  /** Where to go on from, and that place's line. The caller may drop the bytes before it, and set it to 0. */
  position = 0;
  nextLine = 1;
  /** The record last found, without its line end, and the line that it begins on. */
  start = 0;
  end = 0;
  line = 0;
  /** Why nothing from `nextLine` on can be read, and the remedy. */
  problem: string | undefined;
  /** What to do about a record that is too long. */
  abstract readonly sizeRemedy: string;

  /** False if the bytes hold no further whole record. */
  abstract next(bytes: Buffer, isLast: boolean): boolean;

  protected found(end: number, next: number, lineEnds: number): true {
    this.start = this.position;
    this.end = end;
    this.line = this.nextLine;
    this.position = next;
    this.nextLine += lineEnds;
    return true;
  }
}

/** Chooses a cutter from a text's first bytes. Undefined if it needs more of them and `isAll` is false. */
export type ChooseCutter = (head: Buffer, isAll: boolean) => Cutter | undefined;
