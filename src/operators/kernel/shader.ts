import { GStreamError } from '../../data/errors.js';
import { layoutOf } from '../../data/layout.js';
import { MAX_TIMESTAMP_MS, MIN_TIMESTAMP_MS, type ColumnType } from '../../data/types.js';
import { loadWgsl } from '../../gpu/kernel.js';
import { declarationsIn, declarationsUsedBy, SCALAR_LIBRARY } from '../../scalars/wgsl-library.js';
import { inputAccessors, outputAccessors, procedure } from './accessors.js';
import { withoutComments } from './source.js';
import type { KernelSpec, Pass, Struct } from './spec.js';

/** The size of a workgroup whose threads each take a row or a batch of their own. */
export const LONE_THREADS = 64;
export const STRING_CHECK = 'gs_check_strings';

const HARNESS = declarationsIn(loadWgsl(import.meta.url, 'harness.wgsl', '../../scalars/text/utf8.wgsl'));
const BUILTINS = '@builtin(workgroup_id) gs_id: vec3u, @builtin(local_invocation_index) gs_local: u32';

export function outputTypesOf({ outputs }: KernelSpec): ColumnType[] {
  return outputs.map(({ type }) => type as ColumnType);
}

export function entryPointOf({ run, each, threads = 0, workgroups = 0 }: Pass): string {
  return `gs_${run}_${each}_${threads}_${workgroups}`;
}

/** What every kernel binds, before its own memories. */
export const FIXED_BUFFERS = [
  'read> gs_in: array<u32>',
  'read> gs_in_heap: array<u32>',
  'read> gs_spans: array<GsSpan>',
  'read_write> gs_out: array<u32>',
  'read_write> gs_out_heap: array<atomic<u32>>',
  'read_write> gs_tally: array<atomic<u32>>',
];

/** The memories that the kernel has, in the order of their bindings, which follow the six that all have. */
export function memoriesOf(spec: KernelSpec): ('params' | 'state' | 'scratch' | 'rowScratch')[] {
  return (['params', 'state', 'scratch', 'rowScratch'] as const).filter((name) => spec[name].words > 0);
}

/** The user's text comes first, so that an error's line is its own. */
export function shaderOf(spec: KernelSpec): string {
  const { firstPlanes } = layoutOf(outputTypesOf(spec));
  const entryPoints = [
    ...new Map(spec.passes.map((pass) => [entryPointOf(pass), entryPoint(spec, pass)])).values(),
    ...stringCheck(spec, firstPlanes),
  ].join('\n\n');
  const generated = byName(spec, [
    ...constantsOf(spec),
    ...spec.inputs.flatMap(inputAccessors),
    ...spec.outputs.flatMap((port, index) => outputAccessors(port, firstPlanes[index])),
    ...verbsOf(spec),
  ]);
  const code = withoutComments(spec.source.text);
  const own = new Set([...namesDeclaredIn(code), ...generated.keys()]);
  const library = [...SCALAR_LIBRARY, ...HARNESS];
  const [free, reused] = [false, true].map((isOwn) => library.filter(([name]) => own.has(name) === isOwn));
  const fixed = [bindingsOf(spec), entryPoints].join('\n\n');
  const used = declarationsUsedBy(`${code}\n${fixed}`, new Map([...free, ...generated]));
  // The user may reuse a name of the library's. If our own code needs it, having both makes that an error.
  const ours = [...declarationsIn(used)].flatMap(([name, text]) => (name in spec.constants ? [] : [text]));
  const clashing = declarationsUsedBy(ours.join('\n'), new Map(reused));
  return [spec.source.text, fixed, used, clashing].join('\n\n');
}

function byName(spec: KernelSpec, declarations: readonly string[]): Map<string, string> {
  const named = new Map<string, string>();
  for (const [name, text] of declarations.flatMap((declaration) => [...declarationsIn(declaration)])) {
    if (named.has(name)) {
      throw new GStreamError(
        'INVALID_JOB',
        `In the kernel "${spec.name}", ${name} would mean two things. Declare the column or constant under another name; .on() can give a column its own back.`,
      );
    }
    named.set(name, text);
  }
  return named;
}

function namesDeclaredIn(code: string): Set<string> {
  let outermost = code;
  for (let shorter = ''; shorter !== outermost; outermost = outermost.replace(/\{[^{}]*\}/g, ' '))
    shorter = outermost;
  const declarations = outermost.matchAll(/\b(?:fn|struct|alias|const|override|var\s*<[^>]*>)\s*(\w+)/g);
  return new Set([...declarations].map(([, name]) => name));
}

function constantsOf(spec: KernelSpec): string[] {
  const { constants, params, rejects, emits, usesRanks } = spec;
  const int64 = (value: number): string => `vec2u(${value >>> 0}u, ${Math.floor(value / 2 ** 32) >>> 0}u)`;
  const verdicts = ['GS_BEYOND_LENGTH', 'GS_NOT_NEW', 'GS_NOT_UTF8', 'GS_BAD_TIMESTAMP'];
  const values = [
    ...Object.entries(constants),
    ...params.members.flatMap(({ name, type, words }) =>
      type === 'f32' ? [] : [[`${name}_length`, `${words}u`]],
    ),
    ...verdicts.map((name, index) => [name, `${rejects.length + index + 1}u`]),
    ['GS_ROW_PLANE', `${layoutOf(outputTypesOf(spec)).planes}u`],
    ['GS_EMITS_ANY', emits === 'any'],
    ['GS_USES_RANKS', usesRanks],
    ['GS_TURN_ROWS', takesTurns(spec) ? `${spec.consumes.atMost}u` : 'GS_NONE'],
    ['GS_MIN_TIMESTAMP', int64(MIN_TIMESTAMP_MS)],
    ['GS_MAX_TIMESTAMP', int64(MAX_TIMESTAMP_MS)],
  ];
  return values.map(([name, value]) => `const ${name} = ${value};`);
}

function verbsOf({ rejects, emits }: KernelSpec): string[] {
  const rejecters = rejects.map(({ name }, index) =>
    procedure(`reject_${name}(row: u32)`, [`gs_reject(row, ${index + 1}u);`]),
  );
  if (emits === 'one') return rejecters;
  return [
    ...rejecters,
    procedure('emit(row: u32) -> u32', ['return gs_emit(row, false, 0u);']),
    procedure('emit_ranked(row: u32, rank: u32) -> u32', ['return gs_emit(row, true, rank);']),
    procedure('emit_together(row: u32) -> u32', ['return gs_emit_together(row);']),
  ];
}

function bindingsOf(spec: KernelSpec): string {
  const struct = (name: string, { members }: Struct): string =>
    `struct ${name} {\n${members.map((member) => `  ${member.name}: ${member.type},\n`).join('')}}`;
  const memories = {
    params: ['Params', 'read> params: Params'],
    state: ['State', 'read_write> state: array<State>'],
    scratch: ['Scratch', 'read_write> scratch: array<Scratch>'],
    rowScratch: ['RowScratch', 'read_write> row_scratch: array<RowScratch>'],
  };
  const buffers = [...FIXED_BUFFERS, ...memoriesOf(spec).map((name) => memories[name][1])];
  return [
    ...memoriesOf(spec).map((name) => struct(memories[name][0], spec[name])),
    ...buffers.map((buffer, binding) => `@group(0) @binding(${binding}) var<storage, ${buffer};`),
    'var<workgroup> gs_shared: u32;',
    '@group(1) @binding(0) var<uniform> gs_frame: GsFrame;',
  ].join('\n');
}

function compute(name: string, threads: number, unit: string, body: readonly string[]): string {
  const head = [`let gs_unit = ${unit};`, 'if (gs_unit >= gs_frame.units) {', '  return;', '}'];
  return `@compute @workgroup_size(${threads})\n${procedure(`${name}(${BUILTINS})`, [...head, ...body])}`;
}

function alone(name: string, body: readonly string[]): string {
  return compute(name, LONE_THREADS, `gs_workgroup(gs_id) * ${LONE_THREADS}u + gs_local`, body);
}

/** Whether a span is cut into batches on the device, where they run one after another. */
function takesTurns({ state, consumes }: KernelSpec): boolean {
  return state.words > 0 && consumes.atMost < Infinity;
}

function entryPoint(spec: KernelSpec, pass: Pass): string {
  const { consumes } = spec;
  const { run, each, threads, workgroups } = pass;
  const rest = `${threads ? ', gs_local' : ''}${workgroups ? `, gs_workgroup(gs_id) % ${workgroups}u` : ''}`;
  const turns = [
    'let gs_all = gs_rows(gs_unit);',
    `for (var gs_first = gs_all.first; gs_first < gs_all.end; gs_first += ${consumes.atMost}u) {`,
    `  ${run}(Rows(gs_first, min(gs_first + ${consumes.atMost}u, gs_all.end), gs_all.key, gs_unit)${rest});`,
    ...(threads ? ['  storageBarrier();', '  workgroupBarrier();'] : []),
    '}',
  ];
  const body = takesTurns(spec)
    ? turns
    : [`${run}(${each === 'row' ? 'gs_row' : 'gs_rows'}(gs_unit)${rest});`];
  if (!threads) return alone(entryPointOf(pass), body);
  const identity = ['gs_thread = gs_local;', `gs_threads = ${threads}u;`];
  return compute(entryPointOf(pass), threads, `gs_workgroup(gs_id) / ${workgroups ?? 1}u`, [
    ...identity,
    ...body,
  ]);
}

function stringCheck({ outputs }: KernelSpec, firstPlanes: readonly number[]): string[] {
  const planes = firstPlanes.filter((_, index) => outputs[index].type.kind === 'string');
  const checks = planes.map((plane) => `gs_check_string(${plane}u, gs_unit);`);
  return checks.length > 0 ? [alone(STRING_CHECK, checks)] : [];
}
