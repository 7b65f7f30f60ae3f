/** What the user has said about saved state. A name is an operator's id, or `ID.PART` for a part of its state. */
export interface StateChoices {
  readonly dropState?: readonly string[];
  /** From a saved name to the new id, or to the new name of the part. */
  readonly mapState?: ReadonlyMap<string, string>;
}

/** An edit that has no right value for some saved rows, and so is refused if the savepoint has any. */
export interface Restriction {
  /** The saved operator. */
  readonly operator: string;
  readonly input: number;
  readonly rows: 'any' | 'unfired';
  readonly problem: string;
}

/** What a comparison of two versions of a job has found, in whole sentences. */
export class Findings {
  /** Why the state cannot be carried over. */
  readonly problems: string[] = [];
  readonly restrictions: Restriction[] = [];
  /** What the user should know if the state is carried over. */
  readonly notes: string[] = [];
  private readonly asked = new Set<string>();

  constructor(private readonly choices: StateChoices) {}

  /** `drop`, or the new name that the user gave. */
  choiceFor(name: string): 'drop' | { readonly to: string } | undefined {
    this.asked.add(name);
    const to = this.choices.mapState?.get(name);
    if (!this.choices.dropState?.includes(name)) return to === undefined ? undefined : { to };
    if (to !== undefined) this.problems.push(`Both --drop-state and --map-state name ${name}. Choose one.`);
    return 'drop';
  }

  /** A misspelt name must not pass for a choice. */
  refuseUnusedChoices(): void {
    const { dropState = [], mapState = new Map<string, string>() } = this.choices;
    for (const name of [...dropState, ...mapState.keys()].filter((one) => !this.asked.has(one))) {
      const isPart = (one: string): boolean => one.includes('.');
      const parts = [...this.asked].filter((one) => isPart(name) && one.startsWith(`${name.split('.')[0]}.`));
      // The parts of an operator that is in doubt have not been looked at.
      if (isPart(name) && parts.length === 0 && this.problems.length > 0) continue;
      const known = parts.length > 0 ? parts : [...this.asked].filter((one) => !isPart(one));
      this.problems.push(
        `There is no state named ${name} to drop or map. The savepoint has: ${known.join(', ')}.`,
      );
    }
  }
}
