import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '../../data/errors.js';
import { Kernel } from '../../operators/kernel/kernel.js';
import { isStateful } from '../../operators/kernel/spec.js';
import { SqlFunction } from '../../topology/sql-functions.js';
import { fail, failUnknown, refuse } from '../sql-error.js';
import { callOf, type CreateFunction, type Name, type Statement } from '../syntax/ast.js';
import { isAggregate } from '../values/aggregates.js';
import { moduleLoader } from './module-loader.js';
import type { UserFunction } from './user-function.js';

const FILE_AND_EXPORT = /^(.+\.[cm]?[jt]s)(?:#([\w$]+))?$/;
/** The planner looks for these by name. */
const PLANNED_BY_NAME =
  /^(ROW|ROW_NUMBER|RANK|DENSE_RANK|LAG|LEAD|UNNEST|DESCRIPTOR|ROLLUP|CUBE|GROUPING|CUMULATE|(TUMBLE|HOP|SESSION)(_(START|END|ROWTIME|PROCTIME))?)$/;

export interface Resolved {
  /** With each call's user function attached to it. */
  readonly statements: readonly Statement[];
  /** The text of the functions' files; undefined if there are none. */
  readonly code: string | undefined;
}

/** Loads the functions that a script creates. `folder` is what their paths are relative to. */
export function resolveFunctions(script: readonly Statement[], folder: string): Resolved {
  const functions = new Map<string, UserFunction>();
  const files = new FunctionFiles(folder);
  const statements = script.map((statement) => {
    if (statement.kind !== 'createFunction' && statement.kind !== 'dropFunction')
      return functions.size > 0 ? withFunctions(statement, functions) : statement;
    const { name: written } = statement;
    const name = written.text.toUpperCase();
    if (statement.kind === 'dropFunction') {
      if (!functions.delete(name) && !statement.ifExists)
        failUnknown(written, `No function ${name} was created.`, name, [...functions.keys()]);
    } else if (!functions.has(name)) {
      if (PLANNED_BY_NAME.test(name) || isAggregate(callOf(written.at, name)) || !/^[A-Z_][\w$]*$/.test(name))
        fail(written, `A function cannot be named ${name}. Choose another name.`);
      functions.set(name, { name, body: files.bodyOf(statement) });
    } else if (!statement.ifNotExists) fail(written, `The function ${name} exists already.`);
    return statement;
  });
  return { statements, code: files.code };
}

function withFunctions<T>(node: T, functions: ReadonlyMap<string, UserFunction>): T {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map((item: unknown) => withFunctions(item, functions)) as T;
  const copy = Object.fromEntries(
    Object.entries(node).map(([key, part]) => [key, withFunctions<unknown>(part, functions)]),
  );
  const isCall = copy.kind === 'call' || copy.kind === 'function';
  const user = isCall ? functions.get(copy.name as string) : undefined;
  return (user ? { ...copy, user } : copy) as T;
}

/** Loads each file once. Another script loads it anew, so that a prompt sees edits. */
class FunctionFiles {
  private readonly modules = new Map<
    string,
    { readonly text: string; readonly exports: Record<string, unknown> }
  >();

  constructor(private readonly folder: string) {}

  get code(): string | undefined {
    return this.modules.size > 0
      ? Array.from(this.modules.values(), ({ text }) => text).join('\n')
      : undefined;
  }

  bodyOf({ source, language }: CreateFunction): UserFunction['body'] {
    const match = FILE_AND_EXPORT.exec(source.text);
    if (!match || (language && !/^(TYPE|JAVA)SCRIPT$/i.test(language.text))) {
      refuse(
        language ?? source,
        'A function in Java, Scala or Python',
        "Write it in TypeScript, and name its file: CREATE FUNCTION name AS './name.ts'. See docs/reference/sql-functions.md.",
      );
    }
    const [file, exportName] = [match[1], match.at(2) ?? 'default'];
    const exports = this.load(file, source);
    const found = exports[exportName];
    if (found instanceof SqlFunction) return found.spec;
    if (!(found instanceof Kernel)) {
      const others = Object.keys(exports).filter(
        (key) => exports[key] instanceof SqlFunction || exports[key] instanceof Kernel,
      );
      const remedy =
        others.length > 0
          ? `It has ${others.map((key) => `'${file}${key === 'default' ? '' : `#${key}`}'`).join(', ')}.`
          : 'Export what scalarFunction(), tableFunction() or kernel() returns.';
      return fail(
        source,
        `The ${exportName === 'default' ? 'default export' : `export "${exportName}"`} of ${file} is no function for SQL. ${remedy}`,
      );
    }
    if (isStateful(found.spec))
      refuse(source, 'A kernel with state, history or positions in SQL', 'Apply it in a TypeScript job.');
    if (found.spec.outputs.length === 0) fail(source, 'A kernel needs an output to be a function.');
    return { kind: 'kernel', kernel: found.spec };
  }

  private load(file: string, where: Name): Record<string, unknown> {
    const path = resolve(this.folder, file);
    try {
      const module = this.modules.get(path) ?? {
        text: readFileSync(path, 'utf8'),
        exports: moduleLoader({ moduleCache: false })(path) as Record<string, unknown>,
      };
      this.modules.set(path, module);
      return module.exports;
    } catch (error) {
      const line = error instanceof Error ? /^\d+/.exec(error.stack?.split(`${path}:`).at(1) ?? '') : null;
      return fail(
        where,
        `Cannot load ${file}${line ? `:${line[0]}` : ''}: ${messageOf(error).replaceAll(/\s*\n\s*/g, ' ')}`,
      );
    }
  }
}
