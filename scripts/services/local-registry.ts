import { ensureRegistryJar } from '../setup/debezium.js';
import { temporaryFolder } from './cleanup.js';
import { JVM_BASICS, QUICK_START } from './java.js';
import { freePort, LOOPBACK } from './ports.js';
import { Server } from './server.js';
import { startServers } from './start-servers.js';

export interface LocalRegistry {
  /** Of Confluent's REST API. */
  readonly url: string;
  /** Of Apicurio's own, which its converter speaks. */
  readonly nativeUrl: string;
  close(): Promise<void>;
}

/** Starts Apicurio Registry, which keeps its schemas in memory. */
export async function startRegistry(): Promise<LocalRegistry> {
  const jar = await ensureRegistryJar();
  const port = await freePort();
  const folder = temporaryFolder('registry');
  const server = new Server({
    name: 'The schema registry',
    port,
    command: 'java',
    args: [
      ...QUICK_START,
      ...JVM_BASICS,
      `-Djava.io.tmpdir=${folder.path}`,
      `-Dquarkus.http.host=${LOOPBACK}`,
      `-Dquarkus.http.port=${port}`,
      ...['-jar', jar],
    ],
    readyText: /Listening on: /,
  });
  const close = await startServers([server], folder);
  const apis = `http://${LOOPBACK}:${port}/apis`;
  return { url: `${apis}/ccompat/v6`, nativeUrl: `${apis}/registry/v2`, close };
}
