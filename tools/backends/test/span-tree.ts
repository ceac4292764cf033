import { MS } from './command';

/** The spans under a parent, as `{ 'NAME DURATION': children }`. */
export const treeUnder = (spans, parentId) =>
  Object.fromEntries(
    spans
      .filter((span) => span.parentId === parentId)
      .map(({ id, name, startNs, endNs }) => [
        `${name} ${Number(endNs - startNs) / MS} ms`,
        treeUnder(spans, id),
      ]),
  );
