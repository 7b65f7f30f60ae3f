// Profiles the lane that imports it. Node 20 refuses --cpu-prof in NODE_OPTIONS.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { join } from 'node:path';

if (process.send) {
  const session = new Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.start');
  process.on('exit', () =>
    session.post('Profiler.stop', (_, { profile }) =>
      writeFileSync(join(process.env.BENCH_PROFILES, `${process.pid}.json`), JSON.stringify(profile)),
    ),
  );
}
