import { writeFileSync } from 'node:fs';
import { scratchPaths } from '@warpwatch/testing';
import fc from 'fast-check';
import { UsageError } from '../output';
import { resolveSettings } from './resolve';

const scratchFile = scratchPaths(afterAll);

async function fromFile(yaml) {
  const config = scratchFile('config.yaml');
  writeFileSync(config, yaml);
  return (await resolveSettings(['prices'], { config }, {})).prices;
}

test('prices are read from the file', async () => {
  const yaml = `prices:
    currency: EUR
    default: 1.50
    models:
      NVIDIA H100 80GB HBM3: 4
      __proto__: .5
      donated: 0`;
  expect(await fromFile(yaml)).toEqual({
    currency: 'EUR',
    default: 1.5,
    byModel: new Map([
      ['NVIDIA H100 80GB HBM3', 4],
      ['__proto__', 0.5],
      ['donated', 0],
    ]),
  });
  expect(await fromFile('prices:\n')).toBeUndefined();
});

test('any prices survive a variable', () => {
  const price = fc.double({ min: 0, max: 1e9, noNaN: true });
  const models = fc.dictionary(fc.string(), price, { minKeys: 1 });
  return fc.assert(
    fc.asyncProperty(models, async (models) => {
      const env = { WARPWATCH_PRICES: JSON.stringify({ currency: 'USD', models }) };
      const { prices } = await resolveSettings(['prices'], {}, env);
      expect(prices).toEqual({
        currency: 'USD',
        default: null,
        byModel: new Map(Object.entries(models)),
      });
    }),
  );
});

test.each([
  ['2.5', 'a mapping such as'],
  ['[1, 2]', 'a mapping such as'],
  ['{default: 2}', 'a currency of three capitals'],
  ['{currency: $, default: 2}', 'a currency of three capitals'],
  ['{currency: USD}', 'with models, a default, or both'],
  ['{currency: USD, H100: 2}', 'without "H100"'],
  ['{currency: USD, default: -1}', 'default has a price'],
  ['{currency: USD, models: [H100]}', '"NAME: PRICE"'],
  ['{currency: USD, models: {H100: "2,50"}}', '"H100" has a price'],
  ['{currency: USD, models: {H100: 2,50}}', '"50" has a price'],
  ['{currency: USD, models: {H100: $2}}', '"H100" has a price'],
  ['{currency: USD, models: {H100: ""}}', '"H100" has a price'],
  ['&loop {currency: USD, models: *loop}', 'circular'],
])('prices: %s is refused', async (yaml, cause) => {
  const error = await fromFile(`prices: ${yaml}`).catch((it) => it);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(cause);
});
