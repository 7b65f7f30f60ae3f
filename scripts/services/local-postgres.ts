import { chownSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../setup/commands.js';
import { ensurePostgres } from '../setup/postgres.js';
import { temporaryFolder } from './cleanup.js';
import { freePort, LOOPBACK } from './ports.js';
import { Server } from './server.js';
import { startServers } from './start-servers.js';

const LOGIN = { username: 'postgres', password: 'local-secret' };
/** PostgreSQL refuses to run as root. */
const NOBODY = 65_534;

export interface LocalPostgres {
  /** `postgres://host:port/postgres`, without the login. */
  readonly url: string;
  /** Of a superuser. */
  readonly username: string;
  readonly password: string;
  /** A restart keeps the data, also after `kill`. */
  readonly server: Server;
  /** Ends the server and removes its data. */
  close(): Promise<void>;
}

/** Starts PostgreSQL with `wal_level=logical`, so that Debezium can read it. `settings` are more of `postgresql.conf`. */
export async function startPostgres(settings: Readonly<Record<string, string>> = {}): Promise<LocalPostgres> {
  const programs = await ensurePostgres();
  const port = await freePort();
  const folder = temporaryFolder('postgres');
  const [data, passwordFile] = ['data', 'password'].map((name) => join(folder.path, name));
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY, cwd: folder.path } : {};
  if (user.uid) chownSync(folder.path, user.uid, user.gid);
  writeFileSync(passwordFile, LOGIN.password, { mode: 0o644 });
  const all = {
    listen_addresses: LOOPBACK,
    port: String(port),
    unix_socket_directories: '',
    wal_level: 'logical',
    // The data has to outlast a crash of the server, but not one of the machine.
    fsync: 'off',
    ...settings,
  };
  const server = new Server({
    name: 'PostgreSQL',
    port,
    command: join(programs, 'postgres'),
    args: ['-D', data, ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`])],
    readyText: /ready to accept connections/,
    user,
    // Its "fast" and "immediate" shutdowns. SIGTERM would wait for the clients, and SIGKILL leave their sessions running.
    signals: { stop: 'SIGINT', kill: 'SIGQUIT' },
  });
  const login = [`--username=${LOGIN.username}`, `--pwfile=${passwordFile}`, '--auth=scram-sha-256'];
  const args = ['-D', data, ...login, '--encoding=UTF8', '--locale=C', '--no-sync'];
  const close = await startServers([server], folder, () => run(join(programs, 'initdb'), args, user));
  return { url: `postgres://${LOOPBACK}:${port}/postgres`, ...LOGIN, server, close };
}
