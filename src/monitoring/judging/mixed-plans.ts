import type { KnownPod } from '../collecting/pod-directory.js';

/** Undefined unless the live pods run different plans. */
export function describeMixedPlans(pods: readonly KnownPod[]): string | undefined {
  const namesByPlan = new Map<string, string[]>();
  for (const { report } of pods.filter(({ presence }) => presence === 'live')) {
    const plan = report.plan === undefined ? "an earlier release's plan" : `plan ${report.plan}`;
    namesByPlan.set(plan, [...(namesByPlan.get(plan) ?? []), report.name]);
  }
  if (namesByPlan.size < 2) return undefined;
  const groups = [...namesByPlan].map(([plan, names]) => `${plan} on ${names.sort().join(', ')}`).sort();
  return `The job's pods run different plans (${groups.join('; ')}), so a record's result depends on which pod takes it. That is expected during a rolling update. If these are different jobs, stop one and give it its own name.`;
}
