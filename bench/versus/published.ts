import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.js';
import { drawChart } from './chart.js';
import { timeTable } from './profile-report.js';
import { tablesOf } from './report.js';
import { readResults } from './results.js';

const RESULTS = join(ROOT, 'bench/results/flink.json');
const PAGE = join(ROOT, 'docs/internals/performance.md');
const CHART = join(ROOT, 'docs/images/flink.svg');

/** The page and the chart as the results file has them, by path. A table follows a comment with its name. */
export function publishedFiles(): Map<string, string> {
  const results = readResults(RESULTS);
  let page = readFileSync(PAGE, 'utf8');
  const time = timeTable(results);
  for (const [name, table] of Object.entries({ ...tablesOf(results), ...(time && { time }) })) {
    const place = new RegExp(`(<!-- ${name} -->\n\n)(\\|.*\n)+`);
    if (!place.test(page)) throw new Error(`${PAGE} has no table after <!-- ${name} -->.`);
    page = page.replace(place, (_, comment: string) => `${comment}${table}\n`);
  }
  return new Map([
    [PAGE, page],
    [CHART, drawChart(results)],
  ]);
}
