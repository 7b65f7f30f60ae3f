import { existsSync, readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

function readProcess(pid: string): { pid: number; parent: number; ticks: number }[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // After the name in brackets: state, parent, nine others, then user and system time, its own and that
    // of its ended children.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    return [{ pid: Number(pid), parent: Number(fields[1]), ticks }];
  } catch {
    return []; // It ended since the listing.
  }
}

function treeOf(rootPid: number): ReturnType<typeof readProcess> {
  const processes = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcess);
  const tree = processes.filter(({ pid }) => pid === rootPid);
  for (const member of tree) tree.push(...processes.filter(({ parent }) => parent === member.pid));
  return tree;
}

/** The CPU time of a process and its descendants so far. NaN where there is no /proc. */
export function treeCpuSeconds(rootPid: number): number {
  if (!existsSync('/proc/self/stat')) return NaN;
  return treeOf(rootPid).reduce((sum, { ticks }) => sum + ticks, 0) / TICKS_PER_SECOND;
}

function memoryMiB(pid: number, field: 'VmHWM' | 'VmRSS'): number {
  const kiB = new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return Math.round(Number(kiB ?? 0) / 1024);
}

function peaksMiB(rootPid: number): number[] {
  if (!existsSync('/proc/self/stat')) return [NaN];
  return treeOf(rootPid).map(({ pid }) => memoryMiB(pid, 'VmHWM'));
}

/** What the largest of them has resident now. */
export function treeResidentMiB(rootPid: number): number {
  return Math.max(...treeOf(rootPid).map(({ pid }) => memoryMiB(pid, 'VmRSS')));
}

/** The most resident memory that any of them has had. NaN where there is no /proc. */
export function treePeakMiB(rootPid: number): number {
  return Math.max(...peaksMiB(rootPid));
}

/** The sum of each one's peak. */
export function treeTotalPeakMiB(rootPid: number): number {
  return peaksMiB(rootPid).reduce((sum, peak) => sum + peak, 0);
}
