import type { Prices } from '@warpwatch/aggregator';

const KEYS = ['currency', 'default', 'models'];
const MAX_PRICE = 1e9;

function entriesOf(value: unknown, expected: string): Map<string, unknown> {
  const isMapping = typeof value === 'object' && value !== null && !Array.isArray(value);
  if (!isMapping) throw new Error(expected);
  // A YAML key with nothing after it.
  return new Map(Object.entries(value).filter(([key, it]) => !(KEYS.includes(key) && it === '')));
}

/** A file's numbers come as text. `2,50` and `$2` are refused, not guessed at. */
function parsePrice(value: unknown, name: string): number {
  const isDecimal = typeof value === 'string' && /^\d*\.?\d+$/.test(value);
  const price = isDecimal ? Number(value) : value;
  if (typeof price === 'number' && price >= 0 && price <= MAX_PRICE) return price;
  throw new Error(`a mapping in which ${name} has a price from 0 to ${MAX_PRICE}, such as 2.50`);
}

/** From JSON, which is also how the configuration file hands over its mapping. */
export function parsePrices(text: string): Prices {
  const shape = 'a mapping such as {"currency": "USD", "default": 2, "models": {"NVIDIA H200": 4}}';
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new Error(shape);
  }
  const given = entriesOf(json, shape);
  const stray = [...given.keys()].find((key) => !KEYS.includes(key));
  if (stray !== undefined) {
    throw new Error(`a mapping of ${KEYS.join(', ')}, without ${JSON.stringify(stray)}`);
  }
  const currency = given.get('currency');
  if (typeof currency !== 'string' || !/^[A-Z]{3}$/.test(currency)) {
    throw new Error('a mapping with a currency of three capitals, such as USD');
  }
  const models = entriesOf(given.get('models') ?? {}, 'a mapping whose models are "NAME: PRICE"');
  if (models.size === 0 && !given.has('default')) {
    throw new Error('a mapping with models, a default, or both');
  }
  return {
    currency,
    byModel: new Map([...models].map(([name, it]) => [name, parsePrice(it, JSON.stringify(name))])),
    default: given.has('default') ? parsePrice(given.get('default'), 'default') : null,
  };
}
