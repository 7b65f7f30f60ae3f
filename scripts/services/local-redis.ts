import { ensureProgram } from '../setup/programs.js';
import { temporaryFolder } from './cleanup.js';
import { freePort, LOOPBACK } from './ports.js';
import { Server } from './server.js';
import { startServers } from './start-servers.js';

export interface LocalRedis {
  readonly url: string;
  readonly server: Server;
  /** Ends the server and removes its data. */
  close(): Promise<void>;
}

/**
 * Starts `redis-server`. A restart loses its data, unless `args` hold `--appendonly yes`. With
 * `--tls-cert-file` among them, its port speaks TLS.
 */
export async function startRedis(args: readonly string[] = []): Promise<LocalRedis> {
  await ensureProgram('redis-server');
  const port = await freePort();
  const isTls = args.includes('--tls-cert-file');
  const portArgs = [...(isTls ? ['--port', '0', '--tls-port'] : ['--port']), String(port)];
  const folder = temporaryFolder('redis');
  const server = new Server({
    name: 'Redis',
    port,
    command: 'redis-server',
    args: ['--bind', LOOPBACK, ...portArgs, '--dir', folder.path, '--save', '', ...args],
    readyText: /ready to accept connections/i,
  });
  const close = await startServers([server], folder);
  return { url: `${isTls ? 'rediss' : 'redis'}://${LOOPBACK}:${port}`, server, close };
}
