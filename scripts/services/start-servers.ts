import type { TemporaryFolder } from './cleanup.js';
import type { Server } from './server.js';

/**
 * Runs `prepare`, then starts the servers. Gives a function that ends them and removes their folder. If they do not
 * start, it does that itself.
 */
export async function startServers(
  servers: readonly Server[],
  folder: TemporaryFolder,
  prepare?: () => Promise<unknown>,
): Promise<() => Promise<void>> {
  const close = async (): Promise<void> => {
    await Promise.all(servers.map((server) => server.kill()));
    await folder.remove();
  };
  try {
    await prepare?.();
    await Promise.all(servers.map((server) => server.restart()));
  } catch (error) {
    await close();
    throw error;
  }
  return close;
}
