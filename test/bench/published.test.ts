import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { publishedFiles } from '../../bench/versus/published.js';

it.each([...publishedFiles()])('%s has the figures of the results file', (path, content) => {
  expect(readFileSync(path, 'utf8')).toBe(content);
});
