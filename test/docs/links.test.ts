import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths.js';
import { anchorsOf, linksOf, type Link } from './pages.js';

const INDEX = 'docs/README.md';
const PAGES = globSync(['README.md', '{docs,examples,helm}/**/*.md'], { cwd: ROOT });

function leadsSomewhere({ path, anchor }: Link): boolean {
  return existsSync(join(ROOT, path)) && (anchor === undefined || anchorsOf(path).includes(anchor));
}

test('every link in the docs leads to a file, and to a heading if it names one', () => {
  const links = PAGES.flatMap((page) => linksOf(page).map((link) => ({ page, ...link })));
  expect(links).toContainEqual({
    page: 'docs/guides/tutorial.md',
    path: 'docs/reference/windows.md',
    anchor: 'late-rows',
  });
  expect(links.filter((link) => !leadsSomewhere(link))).toEqual([]);
});

test('the index links to every page of the docs', () => {
  const linked = [INDEX, ...linksOf(INDEX).map(({ path }) => path)];
  expect(PAGES.filter((page) => page.startsWith('docs/') && !linked.includes(page))).toEqual([]);
});
