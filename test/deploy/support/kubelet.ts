import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import type { Mount } from '../../../scripts/image/chroot.js';
import { imageConfig } from '../../../scripts/image/dockerfile.js';
import { CLI } from '../../../scripts/paths.js';
import { killWithThisProcess } from '../../../scripts/services/cleanup.js';
import { ensureProgram } from '../../../scripts/setup/programs.js';
import { scratch } from './helm.js';

export const PATIENTLY = { timeout: 120_000, interval: 200 };

export interface Process {
  readonly command: string[];
  readonly env: Record<string, string>;
  readonly mounts: Mount[];
}

/** Turns a container's process into one that can start on this machine. */
export type Runtime = (container: Process) => Promise<Pick<Process, 'command' | 'env'>>;

export const secret = (name: string, stringData: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});

/** A volume claim, and the folder that holds its files. */
export function claim(name: string) {
  return { kind: 'Claim', metadata: { name }, folder: writableFolder() };
}

function writableFolder() {
  const folder = scratch();
  chmodSync(folder, 0o777);
  return folder;
}

function dataOf(objects, kind: string, name: string) {
  const object = objects.find((one) => one.kind === kind && one.metadata.name === name);
  if (!object) throw new Error(`The pod needs the ${kind} ${name}, which does not exist.`);
  return object.stringData ?? object.data ?? object.folder;
}

/** As the kubelet lays files out: each is a link through a link to a folder. */
function projectedFolder(files: Record<string, string>) {
  const folder = writableFolder();
  mkdirSync(join(folder, '..first'));
  symlinkSync('..first', join(folder, '..data'));
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(folder, '..first', name), text);
    symlinkSync(`..data/${name}`, join(folder, name));
  }
  return folder;
}

function folderOf(volume, objects) {
  if (volume.emptyDir || volume.ephemeral) return writableFolder();
  if (volume.persistentVolumeClaim) return dataOf(objects, 'Claim', volume.persistentVolumeClaim.claimName);
  if (volume.configMap) return projectedFolder(dataOf(objects, 'ConfigMap', volume.configMap.name));
  const files = volume.projected.sources.flatMap(({ secret: { name, items } }) =>
    items.map(({ key, path }) => [path, dataOf(objects, 'Secret', name)[key]]),
  );
  return projectedFolder(Object.fromEntries(files));
}

/** The command, variables and files that Kubernetes and the Dockerfile give a pod's container. */
export function processOf({ metadata, spec }, objects): Process {
  const [container] = spec.containers;
  const image = imageConfig();
  const fields = { 'metadata.name': metadata.name ?? `gstream-bids-${randomBytes(3).toString('hex')}` };
  const env: Record<string, string> = {};
  const expand = (text: string) =>
    text.replaceAll(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (whole === '$$' ? '$' : (env[name] ?? whole)));
  for (const { name, value, valueFrom: { fieldRef, secretKeyRef } = {} } of container.env) {
    if (secretKeyRef) env[name] = dataOf(objects, 'Secret', secretKeyRef.name)[secretKeyRef.key];
    else env[name] = fieldRef ? fields[fieldRef.fieldPath] : expand(value);
  }
  return {
    command: [...(container.command ?? image.entrypoint), ...container.args].map(expand),
    env: { ...image.env, ...env },
    mounts: container.volumeMounts.map(({ name, mountPath, readOnly = false }) => {
      const volume = spec.volumes.find((one) => one.name === name);
      return { source: folderOf(volume, objects), target: mountPath, isReadOnly: readOnly };
    }),
  };
}

/** With this build for the image. A path in a volume becomes one in that volume's folder; nothing else changes. */
const onThisMachine: Runtime = async ({ command, env, mounts }) => {
  await ensureProgram('tini');
  const bin = scratch();
  // A container's processes end with its first. Here, tini's child would outlive it.
  const launcher = `#!/bin/sh\nexec setpriv --pdeathsig KILL '${CLI}' "$@"\n`;
  writeFileSync(join(bin, 'gstream'), launcher, { mode: 0o755 });
  const relocate = (text: string) => {
    const mount = mounts.find(({ target }) => `${text}/`.startsWith(`${target}/`));
    return mount ? mount.source + text.slice(mount.target.length) : text;
  };
  // The driver is this machine's, even in a checkout under /tmp.
  const variables = Object.entries(env).map(([name, value]) => [
    name,
    name === 'VK_DRIVER_FILES' ? value : relocate(value),
  ]);
  return {
    command: command.map(relocate),
    env: { ...Object.fromEntries(variables), PATH: bin + delimiter + process.env.PATH, TINI_SUBREAPER: '1' },
  };
};

/** Starts a process, which is killed when the test ends. */
export async function start(container: Process, runtime = onThisMachine) {
  const { command, env } = await runtime(container);
  const child = spawn(command[0], command.slice(1), { env, cwd: scratch(), detached: true });
  const callOff = killWithThisProcess(child.pid!);
  let output = '';
  let hasEnded = false;
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  const ended = new Promise<{ status: number | null; output: string }>((resolve) =>
    child.on('close', (status) => {
      hasEnded = true;
      callOff();
      resolve({ status, output });
    }),
  );
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail')
      console.error(`${container.command.slice(0, 5).join(' ')}:\n${output}`);
    if (!hasEnded) process.kill(-child.pid!, 'SIGKILL');
    await ended;
  });
  return {
    ended,
    output: () => output,
    hasEnded: () => hasEnded,
    terminate: () => (process.kill(-child.pid!, 'SIGTERM'), ended),
  };
}

export async function runToEnd(container: Process, runtime = onThisMachine) {
  return (await start(container, runtime)).ended;
}

/** Starts a pod of the Deployment, and waits until it passes each of its probes. */
export async function startWorker(pod, objects, runtime = onThisMachine) {
  const [container] = pod.spec.containers;
  const process = processOf(pod, objects);
  const started = await start(process, runtime);
  const originOf = (port: string) =>
    `http://127.0.0.1:${container.ports.find(({ name }) => name === port).containerPort}`;
  for (const { httpGet } of [container.startupProbe, container.readinessProbe, container.livenessProbe]) {
    await vi.waitFor(async () => {
      if (!started.hasEnded()) expect((await fetch(originOf(httpGet.port) + httpGet.path)).status).toBe(200);
    }, PATIENTLY);
    expect(started.hasEnded(), started.output()).toBe(false);
  }
  return {
    ...started,
    originOf,
    /** As `kubectl exec` would. */
    exec: (...command: string[]) => runToEnd({ ...process, command }, runtime),
  };
}
