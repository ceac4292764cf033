import {
  OPERATION_ATTRIBUTES,
  type Attributes,
  type SpanOutput,
  type SpanTemplate,
} from '@warpwatch/telemetry';
import { coverSpans, extend, type Cover } from './covers';
import { column } from './details/fields';
import type { Parent } from './parents/frame';
import { MAX_TRACE_SPANS } from './parents/tree';
import { SECOND_NS } from './seconds';
import type { Slice, Slices } from './slices';

const MAX_OPEN_LAUNCHES = 4096;
/** No record says that a graph is done, so it is taken to be after this long a silence. */
const QUIET_SECONDS = 1;

export interface GraphLaunch extends Cover {
  readonly correlationId: number;
  readonly graphId: number;
  readonly above: Parent;
  /** The same, if it is a slice. Both then count from the same second. */
  readonly slice: Slice | null;
}

/** The graph launches of one process on one GPU that may still get operations. */
export class GraphLaunches {
  /** By correlation id, oldest first. */
  private readonly open = new Map<number, GraphLaunch>();
  private finished: GraphLaunch[] = [];
  private readonly template: SpanTemplate;

  constructor(
    attributes: Attributes,
    private readonly slices: Slices,
  ) {
    this.template = { name: 'graph launch', attributes };
  }

  /** A launch whose trace has filled up is ended, so that another can take over. */
  find(correlationId: number): GraphLaunch | undefined {
    const launch = this.open.get(correlationId);
    if (!launch || launch.trace.spans < MAX_TRACE_SPANS) return launch;
    this.finish(launch);
    return undefined;
  }

  add(launch: GraphLaunch): GraphLaunch {
    if (this.open.size === MAX_OPEN_LAUNCHES) this.finish(this.open.values().next().value!);
    this.open.set(launch.correlationId, launch);
    if (launch.slice) launch.slice.holds++;
    return launch;
  }

  closeBefore(second: number): void {
    for (const launch of this.open.values()) {
      if (launch.second + launch.endNs / SECOND_NS + QUIET_SECONDS < second) this.finish(launch);
    }
  }

  writeFinished(output: SpanOutput): void {
    const launches = this.finished;
    if (launches.length === 0) return;
    this.finished = [];
    const { graph, correlation } = OPERATION_ATTRIBUTES;
    const integers = [
      column(
        graph,
        Float64Array.from(launches, ({ graphId }) => graphId),
      ),
      column(
        correlation,
        Float64Array.from(launches, ({ correlationId }) => correlationId),
      ),
    ];
    output.write(
      coverSpans(
        launches,
        integers,
        () => this.template,
        ({ above }) => above,
      ),
    );
  }

  private finish(launch: GraphLaunch): void {
    this.open.delete(launch.correlationId);
    this.finished.push(launch);
    if (!launch.slice) return;
    extend(launch.slice, launch.startNs, launch.endNs);
    this.slices.letGo(launch.slice);
  }
}
