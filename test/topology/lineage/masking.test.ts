import { createHmac } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { json, kafka, t } from '../../../src/index.js';
import { BACKEND_KINDS, useBackends } from '../../support/backends.js';
import { planOf, runJob } from '../../support/run-job.js';

const backends = useBackends();
afterEach(() => void vi.unstubAllEnvs());

const Row = t.row({ text: t.string.sensitive().nullable(), id: t.int64.sensitive().nullable() });
const selecting = (selection) => (env) =>
  env
    .from(kafka('in', json(Row)))
    .select(selection)
    .to(kafka('out'));
const hmac = (key, text) => createHmac('sha256', key).update(text).digest('hex');

describe.each(BACKEND_KINDS)('on the %s', (kind) => {
  const run = async (selection, rows) =>
    (await runJob(backends[kind], selecting(selection), [rows.map((row) => JSON.stringify(row))])).rows(
      'topic out',
    );

  it.each([16, 64, 65])(
    'a pseudonym is the HMAC-SHA-256 of a text of any length, under a key of %i bytes',
    async (bytes) => {
      const key = 'k3y!'.repeat(20).slice(0, bytes);
      vi.stubEnv('TEST_KEY', key);
      const texts = [
        ...Array.from({ length: 140 }, (_, length) => 'abcdefg'.repeat(20).slice(0, length)),
        'žluťoučký 🐎'.repeat(900),
      ];
      const rows = [...texts.map((text, id) => ({ text, id: 1000 - 17 * id })), { text: null, id: null }];
      expect(
        await run(
          ({ text, id }) => ({ text: text.pseudonymize('TEST_KEY'), id: id.pseudonymize('TEST_KEY') }),
          rows,
        ),
      ).toEqual(
        rows.map(({ text, id }) =>
          text === null ? { text, id } : { text: hmac(key, text), id: hmac(key, String(id)) },
        ),
      );
    },
  );

  it('a mask shows at most half of a value, and not its length', async () => {
    const texts = ['4111111111111111', '1234567', '', 'ěščřžýá🐎', null];
    const masked = await run(
      ({ text, id }) => ({ four: text.mask(4), none: text.mask(), id: id.mask(2) }),
      texts.map((text) => ({ text, id: 98765 })),
    );
    expect(masked.map(({ four }) => four)).toEqual(['****1111', '****', '****', '****žýá🐎', null]);
    expect(masked[0]).toMatchObject({ none: '****', id: '****65' });
  });
});

describe("a pseudonym's key", () => {
  const plan = (variable) => planOf(selecting(({ text }) => ({ text: text.pseudonymize(variable) })));

  it.each(['file', 'variable'])('is read from a %s, without its last line break', async (place) => {
    const folder = mkdtempSync(join(tmpdir(), 'gstream-key-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'key'), 'sixteen bytes and more\r\n');
    if (place === 'file') vi.stubEnv('TEST_KEY_FILE', join(folder, 'key'));
    else vi.stubEnv('TEST_KEY', 'sixteen bytes and more\n');
    const job = selecting(({ text }) => ({ text: text.pseudonymize('TEST_KEY') }));
    expect((await runJob(backends.cpu, job, [['{"text":"x"}']])).rows('topic out')).toEqual([
      { text: hmac('sixteen bytes and more', 'x') },
    ]);
  });

  it('must be there, and long enough', () => {
    expect(() => plan('TEST_KEY')).toThrow('set one of TEST_KEY and TEST_KEY_FILE');
    vi.stubEnv('TEST_KEY', 'short');
    expect(() => plan('TEST_KEY')).toThrow('shorter than 16 bytes');
  });

  it('is not echoed if it is given in place of its variable', () => {
    expect(() => plan('my own secret key')).toThrow(
      /^pseudonymize takes the name of the variable(?!.*own secret)/,
    );
  });
});

it('a mask cannot be made to show more', () => {
  expect(() => planOf(selecting(({ text }) => ({ text: text.mask(5) })))).toThrow('a constant from 0 to 4');
});
