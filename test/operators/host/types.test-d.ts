import { json, kafka, t, type Environment } from 'gstream-gpu';
import type { TestDriver } from 'gstream-gpu/testing';
import { expectTypeOf, it } from 'vitest';

declare const env: Environment;
declare const driver: TestDriver;

const Order = t.row({
  id: t.int64,
  ts: t.timestamp,
  price: t.decimal(9, 2).nullable(),
  lines: t.array(t.row({ tags: t.map(t.int32) })),
});
type PlainOrder = { id: bigint; ts: Date; price: string | null; lines: { tags: Map<string, number> }[] };
const Total = t.row({ total: t.int64, note: t.string.nullable() });
const orders = env.from(kafka('orders', json(Order)), { eventTime: 'ts' });

it('types what functions take and give', () => {
  orders.map(Total, (order) => {
    expectTypeOf(order).toEqualTypeOf<PlainOrder>();
    return { total: 1 };
  });
  // @ts-expect-error -- an int64 is no string
  orders.map(Total, () => ({ total: '1' }));
  // @ts-expect-error -- total is missing
  orders.flatMap(Total, () => [{ note: 'a' }]);
  orders.keyBy('id').process({
    state: Total,
    output: Total,
    onRow(order, context) {
      expectTypeOf(context.key).toEqualTypeOf<{ id: bigint }>();
      context.state ??= { total: 0n, note: null };
      context.state.total += order.id;
      // @ts-expect-error -- total is missing
      context.emit({});
    },
  });
});

it('types a test driver’s rows', async () => {
  expectTypeOf(await driver.output('out', Order).rows()).toEqualTypeOf<PlainOrder[]>();
  // @ts-expect-error -- an int64 is no boolean
  await driver.input('in', Total).send([{ total: true }]);
});
