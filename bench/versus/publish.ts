import { writeFileSync } from 'node:fs';
import { say } from '../../scripts/setup/commands.js';
import { publishedFiles } from './published.js';

for (const [path, content] of publishedFiles()) {
  writeFileSync(path, content);
  say(`Wrote ${path}`);
}
