import { counter, enumAttribute, intAttribute, stringAttribute } from '../declare';
import { WORKLOAD_ATTRIBUTES } from './operations';

/** What a span says of its place in a trace, and of why the budget kept it. */
export const TREE_ATTRIBUTES = {
  outlier: intAttribute('gpu.outlier', '1 if the span budget kept it for being unusually long.'),
  unfinished: intAttribute(
    'gpu.nvtx.unfinished',
    "1 if the range's end never came. The span ends at the last that was heard of its process.",
  ),
  outerTrace: stringAttribute(
    'gpu.outer.trace_id',
    'On a range that starts a trace of its own: the trace that was too full for it.',
  ),
};

export const PARENT_FALLBACKS = counter({
  name: 'gpu.span.fallbacks',
  unit: '{span}',
  description:
    'The spans that did not get their own parent. Lost records are counted before the span budget.',
  attributes: {
    ...WORKLOAD_ATTRIBUTES,
    reason: enumAttribute('gpu.span.fallback_reason', 'Why a span did not get its own parent.', [
      'launch_lost',
      'range_lost',
      'trace_full',
    ]),
  },
});
