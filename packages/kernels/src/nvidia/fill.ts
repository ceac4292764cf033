/**
 * The multiprocessors that a grid could fill, at one block each, or 0 if either count is not known.
 * Over `smCount`, this is the kernel's weight in SM-weighted time.
 */
export function fillableSms(gridBlocks: number, smCount: number): number {
  return gridBlocks < smCount ? gridBlocks : smCount;
}
