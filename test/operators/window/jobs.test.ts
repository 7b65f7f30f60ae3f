import { describe, expect, it } from 'vitest';
import { count, file, hop, json, kafka, lit, max, sum, t, tumble, when } from '../../../src/index.js';
import { BACKEND_KINDS, useBackends } from '../../support/backends.js';
import { runJob } from '../../support/run-job.js';

const backends = useBackends();
const Bid = t.row({
  auction: t.int64,
  price: t.int64,
  channel: t.string.nullable(),
  ts: t.timestamp.nullable(),
});
const bids = (env, outOfOrder = '0s') => env.from(kafka('in', json(Bid)), { eventTime: 'ts', outOfOrder });
const bid = (ts, price = 1, auction = 1) => JSON.stringify({ auction, price, ts });
const out = (topic = 'out') => kafka(topic, json({ timestamps: 'epoch' }));

describe.each(BACKEND_KINDS)('jobs on the %s backend', (kind) => {
  const run = (build, partitions, options) => runJob(backends[kind], build, partitions, options);
  const counted = (env) => {
    const windowed = bids(env).keyBy('auction').window(tumble('10s'));
    windowed.aggregate((row) => ({ total: sum(row.price) })).to(out());
    env.deadLetters(file('/dead'));
  };

  it("judges lateness by the record's own partition", async () => {
    const { rows, counters } = await run(counted, [[bid(10_000, 1), bid(9999, 2)], [bid(9999, 4)]]);
    expect(rows('topic out').map((row) => [row.window_end, row.total])).toEqual([
      [10_000, 4],
      [20_000, 1],
    ]);
    expect(counters.lateRecords).toBe(1);
  });

  it('dead-letters bad records with their origin, and leaves their neighbours and the watermark alone', async () => {
    const input = [
      bid(1, 1),
      '{"auction":',
      null,
      bid(null),
      '{"auction":1,"price":"x","ts":99999}',
      Buffer.of(0xff),
      bid(2, 2),
    ];
    const { rows, counters } = await run(counted, [[], input], { sizes: { batchRows: 3 } });
    expect(rows('topic out').map((row) => row.total)).toEqual([3]);
    expect(rows('file /dead').sort((a, b) => a.offset - b.offset)).toEqual([
      { partition: 1, offset: 1, value: '{"auction":', reason: expect.any(String) },
      { partition: 1, offset: 3, value: bid(null), reason: 'the event time "ts" is missing or null' },
      { partition: 1, offset: 4, value: input[4], reason: expect.stringContaining('price') },
      { partition: 1, offset: 5, valueBase64: '/w==', reason: expect.any(String) },
    ]);
    expect(counters).toMatchObject({ recordsIn: 7, badRecords: 4, tombstones: 1 });
  });

  it('checks a sum only when it is emitted, and names the operator, key and window', async () => {
    const big = (ts, sign, auction) => `{"auction":${auction},"price":${sign}9223372036854775807,"ts":${ts}}`;
    const input = [big(1, '', 7), big(2, '', 7), big(3, '', 8), big(4, '', 8), big(5, '-', 8)];
    const { bytes, rows } = await run(counted, [input], { chunkRecords: 1 });
    expect(bytes('topic out').map(String)).toEqual([
      '{"auction":8,"window_start":0,"window_end":10000,"total":9223372036854775807}',
    ]);
    expect(rows('file /dead')).toEqual([
      {
        reason: 'integer overflow in sum(price)',
        operator: 'window-1',
        key: '(auction = 7)',
        window_end: '1970-01-01T00:00:10.000Z',
      },
    ]);
  });

  it('stops at a failed expression, naming it and the record, but not for a filtered row', async () => {
    const build = (env) =>
      bids(env)
        .filter((row) => row.auction.eq(1))
        .select((row) => ({ share: lit(100).div(row.price), ts: row.ts }))
        .select((row) => ({ ts: row.ts }))
        .to(out());
    expect((await run(build, [[bid(1, 0, 2), bid(2, 5)]])).rows('topic out')).toEqual([{ ts: 2 }]);
    await expect(run(build, [[bid(1, 5), bid(2, 0)]])).rejects.toThrow(
      'Bad record at partition 0, offset 1: division by zero in 100 / price. To go on past such records, add env.deadLetters(…)',
    );
  });

  it('reports a record once when it fails before a fork', async () => {
    const build = (env) => {
      const shares = bids(env).select((row) => ({ share: lit(100).div(row.price) }));
      shares.to(out('all'));
      shares.select((row) => ({ size: when(row.share.gt(10), 'large').otherwise('small') })).to(out('sizes'));
      env.deadLetters(file('/dead'));
    };
    const { rows } = await run(build, [[bid(1, 5), bid(2, 0), bid(3, 50)]]);
    expect(rows('topic all')).toEqual([{ share: 20 }, { share: 2 }]);
    expect(rows('topic sizes')).toEqual([{ size: 'large' }, { size: 'small' }]);
    expect(rows('file /dead').map((letter) => letter.offset)).toEqual([1]);
  });

  it('keeps nested rows and their nulls, and writes the fields in the order that the sink declares', async () => {
    const Site = t.row({ rack: t.int32 }).nullable();
    const Sink = t.row({ copy: t.row({ id: t.int32.nullable() }).nullable(), site: Site });
    const build = (env) =>
      env
        .from(kafka('in', json(t.row({ id: t.int32, site: Site }))))
        .select((row) => ({ site: row.site, copy: { id: row.id } }))
        .to(kafka('out', json(Sink)));
    const { bytes } = await run(build, [['{"id":1,"site":{"rack":3}}', '{"id":2}']]);
    expect(bytes('topic out').map(String)).toEqual([
      '{"copy":{"id":1},"site":{"rack":3}}',
      '{"copy":{"id":2},"site":null}',
    ]);
  });

  it('windows the results of windows', async () => {
    const build = (env) =>
      bids(env)
        .keyBy('auction')
        .window(hop({ size: '2s', slide: '1s' }))
        .aggregate(() => ({ n: count() }))
        .window(tumble('3s'))
        .aggregate((row) => ({ peak: max(row.n), windows: count() }))
        .to(out());
    const { rows } = await run(build, [[bid(500), bid(1500), bid(1600), bid(2500, 1, 2)]], {
      chunkRecords: 1,
    });
    expect(rows('topic out')).toEqual([
      { window_start: 0, window_end: 3000, peak: 3, windows: 4 },
      { window_start: 3000, window_end: 6000, peak: 1, windows: 1 },
    ]);
  });

  it('gives the same rows when state outgrows the memory budget', async () => {
    const keys = 4000;
    const input = Array.from({ length: 2 * keys }, (_, index) => bid(5, index, index % keys));
    const budget = { deviceBytes: 64_000, hostBytes: 16_000 };
    const peak = { device: 0, disk: 0 };
    const inspect = (memory) =>
      Object.keys(peak).forEach((tier) => (peak[tier] = Math.max(peak[tier], memory.bytesIn(tier))));
    const { rows } = await run(counted, [input], {
      budget,
      inspect,
      chunkRecords: 20_000,
      sizes: { batchRows: 20_000, batchBytes: 2 ** 20 },
    });
    const totals = rows('topic out')
      .sort((a, b) => a.auction - b.auction)
      .map((row) => row.total);
    expect(totals).toEqual(Array.from({ length: keys }, (_, key) => 2 * key + keys));
    expect(peak.device).toBeLessThanOrEqual(budget.deviceBytes);
    expect(peak.disk).toBeGreaterThan(budget.deviceBytes);
  });
});
