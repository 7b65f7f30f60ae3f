import { checkOptionNames } from '../../data/option-names.js';
import type { Field } from '../../data/types.js';
import { Application } from '../../operators/kernel/application.js';
import { KernelChain, type ChainSpec } from '../../operators/kernel/chain.js';
import { framesKernel } from '../../operators/kernel/frames.js';
import { Kernel } from '../../operators/kernel/kernel.js';
import { isStateful, type KernelSpec } from '../../operators/kernel/spec.js';
import { StatelessKernel } from '../../operators/kernel/stateless-step.js';
import { kernelWindowLogic } from '../../operators/kernel/window-logic.js';
import { invalidJob } from '../invalid-job.js';
import type { StreamNode } from '../logical-plan.js';
import { RowReference } from '../row-reference.js';
import { checkCount, type Keyed } from './aggregation.js';
import type { Place } from './place.js';
import type { IdOptions, KernelOptions } from './types.js';
import { applyToAll, applyToWindows, WindowFunction } from './whole-window.js';

const NUMBERS = ['int32', 'int64', 'float32', 'float64'];
const FRAMED = [...NUMBERS, 'boolean', 'timestamp'];
const MAX_FRAME_ROWS = 2 ** 24;

export function applyToRows(keyed: Keyed, work: unknown, options: KernelOptions): Place {
  if (work instanceof WindowFunction) return applyToAll(keyed, work, options);
  checkOptionNames(options, keyed.keys.length === 0 ? ['id', 'per'] : ['id'], 'apply()');
  return applyKernel(keyed, specOf(work), options);
}

export function applyToEachWindow(keyed: Keyed, window: unknown, work: unknown, options: IdOptions): Place {
  if (work instanceof WindowFunction) return applyToWindows(keyed, window, work, options);
  const spec = specOf(work);
  const { atLeast, atMost, history } = spec.consumes;
  if (spec.state.words > 0 || atLeast > 1 || atMost < Infinity || history > 0) {
    throw invalidJob(
      `A window is one whole batch, so the kernel "${spec.name}" can have neither state nor consumes there. Use scratch, or apply it without window().`,
    );
  }
  const overWindows = new WindowFunction((input, keys) =>
    kernelWindowLogic(new Application(spec, input), keys),
  );
  return applyToWindows(keyed, window, overWindows, options);
}

export function frameRows(
  keyed: Keyed,
  options: IdOptions & { readonly size: number; readonly hop?: number; readonly of?: readonly string[] },
): Place {
  checkOptionNames(options, ['size', 'hop', 'of', 'id'], 'frames()');
  const { size, hop = size, of, id } = options;
  for (const [name, count] of Object.entries({ size, hop })) {
    if (checkCount(count, 1, `A frame's ${name}`) > MAX_FRAME_ROWS)
      throw invalidJob(`A frame's ${name} may be at most ${MAX_FRAME_ROWS}.`);
  }
  const others = keyed.place.node.rowType.fields.filter(({ name }) => !keyed.keys.includes(name));
  const named = (name: string): Field => {
    const field = others.find((other) => other.name === name && FRAMED.includes(other.type.kind));
    if (field) return field;
    throw invalidJob(
      `frames() cannot gather "${name}". It takes columns of ${FRAMED.join(', ')} that are no keys.`,
    );
  };
  if (of !== undefined && !Array.isArray(of))
    throw invalidJob("frames() takes a list of columns: of: ['value'].");
  const fields = of
    ? [...new Set<string>(of)].map(named)
    : others.filter(({ type }) => NUMBERS.includes(type.kind));
  if (fields.length === 0) throw invalidJob('frames() needs a column of integers or floats that is no key.');
  return applyKernel(keyed, framesKernel(fields, size, hop), { id });
}

function specOf(work: unknown): KernelSpec {
  if (work instanceof Kernel) return work.spec;
  throw invalidJob(
    'apply() takes what kernel({ … }) returns, or a function of whole windows such as pageRank().',
  );
}

function applyKernel({ place, keys }: Keyed, spec: KernelSpec, { id, per }: KernelOptions): Place {
  const { plan, node } = place;
  if (![undefined, 'partition'].includes(per))
    throw invalidJob(`apply's per is 'partition', not ${JSON.stringify(per)}.`);
  const application = new Application(spec, node.rowType);
  if (!isStateful(spec)) {
    const window = place.window?.map((index) => application.placeOf(index));
    return {
      plan,
      node: plan.host(node, new StatelessKernel(application)),
      window: window?.includes(-1) ? undefined : window,
    };
  }
  if (per) checkHasPartitions(node, spec);
  const row = new RowReference(node.rowType);
  const chain: ChainSpec = {
    input: node.rowType,
    keys: per ?? keys.map((name) => row.scalar(name, 'keyBy()')),
    links: [{ kind: 'kernel', application, rowType: application.rowType }],
  };
  return { plan, node: plan.operator([node], new KernelChain(chain), id) };
}

/** Kernels pass on the partition of a result's row. Other operators' results have none. */
function checkHasPartitions(node: StreamNode, spec: KernelSpec): void {
  if (node.kind === 'operator' && !(node.definition instanceof KernelChain)) {
    throw invalidJob(
      `The kernel "${spec.name}" cannot keep state per partition after the operator ${node.id}, whose results have none. Use keyBy().`,
    );
  }
  for (const input of node.inputs) checkHasPartitions(input, spec);
}
