import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths.js';
import { temporaryFolder } from '../../scripts/services/cleanup.js';
import { run } from '../../scripts/setup/commands.js';
import { linksOf } from '../docs/pages.js';

const INSTALL_TIMEOUT_MS = 300_000;
/** What a clone needs to build the package. */
const SOURCES = [
  ...['package.json', 'package-lock.json', 'tsconfig.json', '.gitignore', 'scripts', 'src'],
  ...['README.md', 'LICENSE', 'docs', 'examples', 'helm'],
];

const JOB = `
import { count, file, job, json, stdout, t, tumble } from 'gstream-gpu';
import { minimum } from './settings';

const Click = t.row({ page: t.string, weight: t.int64, ts: t.timestamp });

export default job('clicks', (env) => {
  env
    .from(file('clicks.jsonl', json(Click)), { eventTime: 'ts', outOfOrder: '1s' })
    .filter((click) => click.weight.gt(minimum))
    .keyBy('page')
    .window(tumble('10s'))
    .aggregate(() => ({ clicks: count() }))
    .to(stdout(json()));
});
`;
const USER_FILES = {
  'job.ts': JOB,
  'settings.ts': 'export const minimum: number = 1;',
  'clicks.jsonl': [1, 2, 3]
    .map((weight) => JSON.stringify({ page: 'home', weight, ts: 1000 * weight }))
    .join('\n'),
};

const folder = temporaryFolder('package');
afterAll(() => folder.remove());

async function packedTarball() {
  const { stdout } = await run('npm', ['pack', '--silent', '--pack-destination', folder.path], { cwd: ROOT });
  return join(folder.path, stdout.trim());
}

/** A repository of the working tree, so that uncommitted changes are tested too. */
async function gitUrl() {
  const cwd = join(folder.path, 'repository');
  for (const path of SOURCES) cpSync(join(ROOT, path), join(cwd, path), { recursive: true });
  const identity = [
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Test']])
    await run('git', args, { cwd });
  return `git+${pathToFileURL(cwd).href}`;
}

describe.each([
  ['tarball', packedTarball],
  ['git', gitUrl],
])('installed from %s', (name, makeSource) => {
  const cwd = join(folder.path, name);

  beforeAll(async () => {
    mkdirSync(cwd);
    for (const [file, text] of Object.entries({ ...USER_FILES, 'package.json': '{}' }))
      writeFileSync(join(cwd, file), text);
    await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await makeSource()], { cwd });
  }, INSTALL_TIMEOUT_MS);

  test.each(['module', 'commonjs'])('gstream runs a TypeScript job in a project of type %s', async (type) => {
    const manifest = join(cwd, 'package.json');
    writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, 'utf8')), type }));
    const { stdout } = await run('node_modules/.bin/gstream', ['run', 'job.ts', '--backend', 'gpu'], { cwd });
    expect(JSON.parse(stdout)).toMatchObject({ page: 'home', clicks: 2 });
  });

  const shipped = (path: string) => existsSync(join(cwd, 'node_modules/gstream-gpu', path));

  test('it ships all that its README links to', () => {
    const linked = linksOf('README.md').map(({ path }) => path);
    expect(linked).toContain('docs/guides/tutorial.md');
    expect(linked.filter((path) => !shipped(path))).toEqual([]);
  });

  test('it ships types, and no development files', () => {
    expect(['dist/index.d.ts', 'src', 'scripts'].filter(shipped)).toEqual(['dist/index.d.ts']);
  });
});
