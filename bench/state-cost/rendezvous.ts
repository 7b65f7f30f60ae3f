/** Keeps jobs that run side by side in the same phase, so that none is timed while another reads a backlog. */
export class Rendezvous<Member> {
  private readonly members: Set<Member>;
  private readonly waiting = new Map<Member, () => void>();

  constructor(members: readonly Member[]) {
    this.members = new Set(members);
  }

  /** Resolves once all the members have called it, or left. */
  meet(member: Member): Promise<void> {
    const meeting = new Promise<void>((resolve) => this.waiting.set(member, resolve));
    this.releaseIfAllWait();
    return meeting;
  }

  leave(member: Member): void {
    this.members.delete(member);
    this.releaseIfAllWait();
  }

  private releaseIfAllWait(): void {
    if (![...this.members].every((member) => this.waiting.has(member))) return;
    for (const resolve of this.waiting.values()) resolve();
    this.waiting.clear();
  }
}
