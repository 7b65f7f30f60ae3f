/* eslint-disable no-restricted-properties -- This file has a process of its own. */
import { expect, it, vi } from 'vitest';
import * as containers from '../../scripts/services/containers.js';
import { startServices } from '../../scripts/services/index.js';
import { say } from '../../scripts/setup/commands.js';

// `docker version` answers. Nothing here starts a server or looks for a container engine.
vi.mock('../../scripts/setup/commands.js', () => ({ succeeds: async () => true, say: vi.fn() }));
vi.mock('../../scripts/services/containers.js', () => ({
  startRedisContainer: vi.fn(),
  startKafkaContainer: vi.fn(),
}));
vi.mock('../../scripts/services/local-redis.js', () => ({
  startRedis: async () => ({ url: 'local redis' }),
}));
vi.mock('../../scripts/services/local-kafka.js', () => ({
  startKafka: async () => ({ brokers: 'local kafka' }),
}));

const { startRedisContainer, startKafkaContainer } = vi.mocked(containers);
const LOCAL = { origin: 'local processes', redis: 'local redis', brokers: 'local kafka' };

it('takes containers where they start', async () => {
  startRedisContainer.mockResolvedValue({ url: 'redis', close: vi.fn() });
  startKafkaContainer.mockResolvedValue({ brokers: 'kafka', close: vi.fn() });
  expect(await startServices()).toMatchObject({ origin: 'containers', redis: 'redis', brokers: 'kafka' });
});

it('takes local servers, and says why, if Testcontainers finds no engine', async () => {
  startRedisContainer.mockRejectedValue(new Error('Could not find a working container runtime strategy'));
  expect(await startServices()).toMatchObject(LOCAL);
  expect(say).toHaveBeenLastCalledWith(expect.stringContaining('working container runtime strategy'));
});

it("stops Redis's container if Kafka's fails", async () => {
  const close = vi.fn();
  startRedisContainer.mockResolvedValue({ url: 'redis', close });
  startKafkaContainer.mockRejectedValue(new Error('no such image'));
  expect(await startServices()).toMatchObject(LOCAL);
  expect(close).toHaveBeenCalledOnce();
});
