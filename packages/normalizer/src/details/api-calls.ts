import { apiFunctionName, type CallbackId } from '@warpwatch/catalog';
import type { DetailBatch } from '@warpwatch/records';
import {
  DETAIL_ATTRIBUTES,
  DETAIL_METRICS,
  OPERATION_ATTRIBUTES,
  type SpanTemplate,
} from '@warpwatch/telemetry';
import type { Durations } from '../durations';
import type { Parents } from '../parents/parents';
import { column, idsOf, numbers, threadIdsOf } from './fields';
import type { Launches } from './launches';
import { Memo } from './memo';
import type { Reporter, Subject } from './reporter';
import { errorOf } from './results';
import type { Total } from './series';
import { intervalsOf } from './spans';

const MAX_FUNCTIONS = 2048;
const MAX_RESULTS_PER_FUNCTION = 16;
const LAUNCHES_KERNELS = /Launch(?!HostFunc)/;
const LAUNCHES_WORK = /Launch|Mem(cpy|set)/;
/** These return a string or a struct, so their record's result is no error code. */
const RETURNS_NO_CODE = /^cuda(GetErrorString|GetErrorName|CreateChannelDesc)/;

interface Outcome {
  readonly template: SpanTemplate;
  readonly errors: Total | null;
}

interface ApiFunction {
  readonly name: string;
  readonly launchesKernels: boolean;
  readonly launchesWork: boolean;
  readonly durations: Durations;
  readonly success: Outcome;
  readonly byResult: Memo<number, Outcome>;
}

/** What the runtime's and the driver's calls in one process share. */
export interface CallContext {
  readonly launches: Launches;
  /** Null if no spans are made. */
  readonly parents: Parents | null;
  /** False if calls are recorded only to find parents. */
  readonly areSpansWanted: () => boolean;
}

/** The runtime's or the driver's calls in one process. Hot: it makes no object for a record. */
export class ApiCalls {
  private readonly functions = new Memo<CallbackId, ApiFunction>(MAX_FUNCTIONS);
  private readonly subject: Subject;

  constructor(
    private readonly api: 'RUNTIME' | 'DRIVER',
    private readonly reporter: Reporter,
    private readonly context: CallContext,
  ) {
    this.subject = { kind: api, gpu: null };
  }

  push(batch: DetailBatch): void {
    const callbackIds = idsOf<'CallbackId'>(batch, 'CBID');
    const results = numbers(batch, 'RETURN_VALUE');
    const correlationIds = idsOf<'CorrelationId'>(batch, 'CORRELATION_ID');
    for (let row = 0; row < batch.count; row++) {
      if (!results[row]) continue;
      const { errors } = this.outcomeOf(callbackIds[row]!, results[row]!);
      if (errors) errors.value++;
    }

    const timed = intervalsOf(batch);
    const { row: rows, startNs, durationNs } = timed.columns;
    const { launches, parents, areSpansWanted } = this.context;
    const threadIds = threadIdsOf(batch);
    const shiftNs = launches.shiftOf(batch.baseNs);
    const siteShiftNs = parents?.clockOf(batch.baseNs) ?? 0;
    for (let i = 0; i < timed.count; i++) {
      const row = rows[i]!;
      const id = correlationIds[row]!;
      const { durations, launchesKernels, launchesWork } = this.functionOf(callbackIds[row]!);
      durations.add(durationNs[i]!);
      if (launchesKernels && !results[row]) launches.call(id, shiftNs + startNs[i]!);
      if (launchesWork) parents?.launches.add(id, threadIds[row]!, siteShiftNs + startNs[i]!);
    }

    if (!areSpansWanted()) {
      this.reporter.skip(batch, 'no_time', batch.count - timed.count);
      return;
    }
    this.reporter.spansOf(batch, timed, {
      isWanted: areSpansWanted,
      integers: [
        column(OPERATION_ATTRIBUTES.correlation, correlationIds),
        column(DETAIL_ATTRIBUTES.result, results),
      ],
      templateOf: (row) => this.outcomeOf(callbackIds[row]!, results[row]!).template,
    });
  }

  private functionOf(callbackId: CallbackId): ApiFunction {
    return this.functions.get(callbackId) ?? this.functions.set(callbackId, this.learn(callbackId));
  }

  private outcomeOf(callbackId: CallbackId, result: number): Outcome {
    const { name, success, byResult } = this.functionOf(callbackId);
    if (!result) return success;
    return byResult.get(result) ?? byResult.set(result, this.outcome(name, result));
  }

  private learn(callbackId: CallbackId): ApiFunction {
    const name = apiFunctionName(this.api, callbackId) ?? `unknown_${callbackId}`;
    const labels = { recordKind: this.api.toLowerCase(), apiFunction: name };
    return {
      name,
      launchesKernels: LAUNCHES_KERNELS.test(name),
      launchesWork: LAUNCHES_WORK.test(name),
      durations: this.reporter.on(null).durations(DETAIL_METRICS.apiDuration, labels),
      success: this.outcome(name, 0),
      byResult: new Memo(MAX_RESULTS_PER_FUNCTION),
    };
  }

  private outcome(name: string, result: number): Outcome {
    const errorType = RETURNS_NO_CODE.test(name) ? undefined : errorOf(this.api, result);
    const attributes = { [DETAIL_ATTRIBUTES.apiFunction.key]: name };
    const template = this.reporter.template(this.subject, name, attributes, errorType);
    if (errorType === undefined) return { template, errors: null };
    const labels = { recordKind: this.api.toLowerCase(), apiFunction: name, errorType };
    return { template, errors: this.reporter.on(null).total(DETAIL_METRICS.apiErrors, labels) };
  }
}
