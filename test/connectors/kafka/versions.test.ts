import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Writer } from '../../../src/connectors/kafka/protocol/writer.js';
import { connect } from './support.js';

const [METADATA, API_VERSIONS] = [3, 18];

/** States its versions, as `[key, least, greatest]`, and hangs up at any other request. */
async function brokerWith(...apis: number[][]) {
  const server = createServer((socket) =>
    socket
      .on('error', () => undefined)
      .on('data', (request) => {
        if (request.readInt16BE(4) !== API_VERSIONS) return void socket.end();
        const writer = new Writer().int32(request.readInt32BE(8)).int16(0).int32(apis.length);
        for (const number of apis.flat()) writer.int16(number);
        const body = writer.int32(0).finish();
        socket.write(Buffer.concat([new Writer().int32(body.length).finish(), body]));
      }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.each([
  [[METADATA, 0, 5], 'has only versions 0 to 5. Use Kafka 2.5 or newer'],
  [[METADATA, 9, 13], 'has only versions 9 to 13. The broker is newer'],
  [[API_VERSIONS, 0, 2], 'does not have that API. Use Kafka 2.5 or newer'],
])('a broker with only %j is no outage: the error names the API and its versions', async (api, ending) => {
  const broker = await brokerWith(api);
  await expect(connect(broker)).rejects.toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringContaining(
      `version 8 of Kafka's Metadata API, but the broker at ${broker} ${ending}`,
    ),
  });
});
