import type { Pricing } from '@warpwatch/ledger';

/** What an hour of a whole GPU costs. */
export interface Prices {
  /** An ISO 4217 code, such as `USD`. */
  readonly currency: string;
  readonly byModel: ReadonlyMap<string, number>;
  /** For every other model. Without it, their hours are unpriced. */
  readonly default: number | null;
}

export function pricingOf(prices: Prices | undefined): Pricing {
  return (gpuModel) =>
    (gpuModel === null ? undefined : prices?.byModel.get(gpuModel)) ?? prices?.default ?? null;
}
