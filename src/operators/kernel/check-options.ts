import { GStreamError, messageOf } from '../../data/errors.js';
import { checkOptionNames } from '../../data/option-names.js';
import { Type, type RowShape } from '../../data/schema.js';
import { describeType } from '../../data/types.js';
import { isSupported } from './accessors.js';
import type { KernelOptions, KernelPass, KernelThreads } from './options.js';
import { fileSource, inlineSource, pointAt, positionAt, withoutComments, type WgslSource } from './source.js';
import {
  MAX_STATE_WORDS,
  type Consumption,
  type KernelSpec,
  type Pass,
  type Port,
  type Struct,
} from './spec.js';

const THREADS = ['each', 'threads', 'workgroups'];
const MEMORIES = ['params', 'constants', 'state', 'scratch', 'rowScratch'];
const OPTIONS = ['name', 'input', 'output', 'wgsl', 'emits', 'consumes', 'passes', 'rejects'];
const IDENTIFIER = /^[a-zA-Z][a-zA-Z0-9_]*$/;
const MEMBER = /^(?:[fiu]32|atomic<[iu]32>|array<(?:[fiu]32|atomic<[iu]32>), *([1-9]\d*)>)$/;
const MAX_THREADS = 256;
const MAX_WORKGROUPS = 32_768;
const MAX_PASSES = 100_000;
const MAX_ROWS = 2 ** 24;

type Options = KernelOptions<RowShape, RowShape>;

/** Jobs run without a type check, so nothing of `options` is taken on trust. */
export function checkKernel(options: Options, declaredBy: (...args: never[]) => unknown): KernelSpec {
  const name: unknown = (options as Partial<Options> | undefined)?.name;
  if (typeof name !== 'string' || name === '')
    throw new GStreamError(
      'INVALID_JOB',
      'kernel() takes { name, input, output, wgsl }, and this has no name.',
    );
  try {
    return specOf(options, sourceOf(options.wgsl, declaredBy));
  } catch (cause) {
    throw new GStreamError('INVALID_JOB', `The kernel "${name}" is invalid: ${messageOf(cause)}`, { cause });
  }
}

function specOf(options: Options, source: WgslSource): KernelSpec {
  checkOptionNames(options, [...OPTIONS, ...THREADS, ...MEMORIES], 'kernel()');
  const code = withoutComments(source.text);
  const state = structOf(options.state, 'state');
  if (state.words > MAX_STATE_WORDS) throw new Error(`a key's state may take ${4 * MAX_STATE_WORDS} bytes.`);
  const spec: KernelSpec = {
    name: options.name,
    source,
    inputs: portsOf(options.input, 'input'),
    outputs: options.output === undefined ? [] : portsOf(options.output, 'output'),
    emits: oneOf(options.emits ?? 'one', ['one', 'any'], 'emits'),
    consumes: consumptionOf(options.consumes ?? {}),
    constants: Object.fromEntries(
      entriesOf(options.constants, 'constants').map(([name, value]) => [
        name,
        whole(value, -(2 ** 31), 2 ** 32 - 1, `the constant ${name}`),
      ]),
    ),
    params: paramsOf(options.params),
    state,
    scratch: structOf(options.scratch, 'scratch'),
    rowScratch: structOf(options.rowScratch, 'rowScratch'),
    passes: passesOf(options, state.words > 0 ? 'batch' : 'row'),
    rejects: entriesOf(options.rejects, 'rejects').map(([name, reason]) => {
      if (typeof reason !== 'string') throw new Error(`rejects.${name} must be a reason, in words.`);
      return { name, reason };
    }),
    usesPosition: /\b(position|rows_before)\s*\(/.test(code) && !/\bfn\s+(position|rows_before)\b/.test(code),
    usesRanks: /\bemit_ranked\s*\(/.test(code),
  };
  checkTurns(spec);
  for (const pass of new Set(spec.passes)) checkFunction(source, code, pass);
  return spec;
}

/** A key's batches run one after another inside one dispatch, so no other pass can run between them. */
function checkTurns({ state, consumes, passes, scratch }: KernelSpec): void {
  if (state.words === 0) return;
  if (passes.every(({ each }) => each === 'row'))
    throw new Error("state needs each: 'batch', since the rows of a key run at the same time otherwise.");
  if (consumes.atMost < Infinity && (passes.length > 1 || scratch.words > 0))
    throw new Error('with state and consumes.atMost, it can have neither several passes nor scratch.');
}

function checkFunction(source: WgslSource, code: string, { run, each, threads, workgroups }: Pass): void {
  const wanted = [
    each === 'row' ? 'row: u32' : 'rows: Rows',
    ...(threads ? ['thread: u32'] : []),
    ...(workgroups ? ['workgroup_index: u32'] : []),
  ];
  const signature = `fn ${run}(${wanted.join(', ')})`;
  const found = new RegExp(`\\bfn\\s+${run}\\s*\\(([^)]*)\\)`).exec(code);
  if (!found) throw new Error(`its WGSL must define ${signature}.`);
  const typesOf = (parameters: string): string =>
    String([...parameters.matchAll(/:\s*(\w+)/g)].map((match) => match[1]));
  if (typesOf(found[1]) !== typesOf(signature))
    throw new Error(`\n${pointAt(source, positionAt(code, found.index), `this must be ${signature}`)}`);
}

function sourceOf(wgsl: unknown, declaredBy: (...args: never[]) => unknown): WgslSource {
  if (typeof wgsl === 'string') return inlineSource(wgsl, declaredBy);
  if (wgsl instanceof URL) return fileSource(wgsl);
  throw new Error("wgsl must be text, or a file such as new URL('fir.wgsl', import.meta.url).");
}

function portsOf(row: unknown, what: string): Port[] {
  if (!(row instanceof Type) || row.definition.kind !== 'row' || row.definition.nullable)
    throw new Error(`its ${what} must be a row type, such as t.row({ value: t.float32 }).`);
  return row.definition.fields.map(({ name, type }) => {
    checkIdentifier(name, `its ${what}`);
    if (isSupported(type)) return { name, column: name, type };
    throw new Error(
      `its ${what} "${name}" is ${describeType(type)}. A kernel takes booleans, integers, floats, timestamps, arrays of those, strings and bytes; columns that it does not declare pass by it.`,
    );
  });
}

function consumptionOf(consumes: NonNullable<Options['consumes']>): Consumption {
  checkOptionNames(consumes, ['atLeast', 'atMost', 'history'], 'consumes');
  const atLeast = whole(consumes.atLeast ?? 1, 1, MAX_ROWS, 'consumes.atLeast');
  const history = whole(consumes.history ?? 0, 0, MAX_ROWS, 'consumes.history');
  const { atMost = Infinity } = consumes;
  if (atMost === Infinity) return { atLeast, atMost, history };
  whole(atMost, atLeast, MAX_ROWS, 'consumes.atMost');
  return { atLeast, atMost: atMost - (atMost % atLeast), history };
}

function structOf(members: unknown, what: string): Struct {
  return sized(
    entriesOf(members, what).map(([name, type]) => {
      const found = MEMBER.exec(String(type));
      if (found) return { name, type: found[0], words: Number(found.at(1) ?? 1) };
      throw new Error(
        `${what}.${name} must be 'f32', 'i32', 'u32', 'atomic<i32>', 'atomic<u32>' or an array of one, such as 'array<f32, 1024>'.`,
      );
    }),
  );
}

function sized(members: Struct['members']): Struct {
  return { members, words: members.reduce((sum, { words }) => sum + words, 0) };
}

function paramsOf(params: unknown): KernelSpec['params'] {
  const members = entriesOf(params, 'params').map(([name, value]) => {
    if (typeof value === 'number') return { name, type: 'f32', words: 1, data: Float32Array.of(value) };
    const kind = [Float32Array, Int32Array, Uint32Array].findIndex((array) => value instanceof array);
    const data = value as Float32Array;
    if (kind >= 0 && data.length > 0)
      return { name, type: `array<${'fiu'[kind]}32, ${data.length}>`, words: data.length, data };
    throw new Error(
      `params.${name} must be a number, or a Float32Array, Int32Array or Uint32Array that is not empty.`,
    );
  });
  const struct = sized(members.map(({ name, type, words }) => ({ name, type, words })));
  const values = new Uint32Array(struct.words);
  let at = 0;
  for (const { data, words } of members) {
    values.set(new Uint32Array(data.buffer, data.byteOffset, words), at);
    at += words;
  }
  return { ...struct, values };
}

function passesOf(options: Options, each: Pass['each']): Pass[] {
  if (options.passes === undefined) return [passOf('process', options, each)];
  if (THREADS.some((name) => name in options))
    throw new Error('with passes, give each, threads and workgroups in those.');
  const writtenOut = (passes: readonly KernelPass[]): Pass[] => {
    if (!Array.isArray(passes) || passes.length === 0)
      throw new Error("passes must be a list, such as [{ run: 'count' }, { run: 'finish' }].");
    return passes.flatMap((pass: KernelPass) => {
      checkOptionNames(
        pass,
        Object.hasOwn(Object(pass) as object, 'repeat') ? ['repeat', 'passes'] : ['run', ...THREADS],
        'a pass',
      );
      if (!('repeat' in pass)) return [passOf(pass.run, pass, each)];
      const round = writtenOut(pass.passes);
      const rounds = whole(pass.repeat, 1, Math.floor(MAX_PASSES / round.length), 'repeat');
      return Array<Pass[]>(rounds).fill(round).flat();
    });
  };
  return writtenOut(options.passes);
}

function passOf(run: string, { each, threads, workgroups }: KernelThreads, fallback: Pass['each']): Pass {
  checkIdentifier(run, "a pass's run");
  if (workgroups !== undefined && threads === undefined) throw new Error('workgroups needs threads.');
  return {
    run,
    each: oneOf(each ?? fallback, ['row', 'batch'], 'each'),
    threads: threads === undefined ? undefined : whole(threads, 1, MAX_THREADS, 'threads'),
    workgroups: workgroups === undefined ? undefined : whole(workgroups, 1, MAX_WORKGROUPS, 'workgroups'),
  };
}

function entriesOf(object: unknown, what: string): [string, unknown][] {
  if (object === undefined) return [];
  if (typeof object !== 'object' || object === null) throw new Error(`${what} must be an object.`);
  for (const name of Object.keys(object)) checkIdentifier(name, what);
  return Object.entries(object);
}

function checkIdentifier(name: unknown, what: string): void {
  if (typeof name !== 'string' || !IDENTIFIER.test(name))
    throw new Error(
      `${what} has ${JSON.stringify(name)}, which is no WGSL name. Use letters, digits and "_".`,
    );
}

function oneOf<T extends string>(value: T, known: readonly T[], what: string): T {
  if (known.includes(value)) return value;
  throw new Error(`${what} is '${known.join("' or '")}', not ${JSON.stringify(value)}.`);
}

function whole(value: unknown, least: number, most: number, what: string): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value;
  throw new Error(`${what} must be a whole number from ${least} to ${most}, not ${String(value)}.`);
}
