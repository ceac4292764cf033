import type { VNode } from 'preact';
import type { Period, Usage } from '../data/answers';
import { gpuTime, idleCost, idleTime, joined, percent, periodText } from '../words';

const MIN_NOTED_FRACTION = 0.01;

interface TileProps {
  readonly label: string;
  readonly value: string;
  readonly note: string;
  readonly isWaste?: boolean;
}

function Tile({ label, value, note, isWaste }: TileProps): VNode {
  return (
    <div class="card">
      <dt>{label}</dt>
      <dd class={isWaste ? 'value waste' : 'value'}>{value}</dd>
      <dd class="muted">{note}</dd>
    </div>
  );
}

/** What makes the utilization less than a plain measurement. */
function doubtsOf({ stateNs, coverage, estimatedNs, ...holder }: Usage): string {
  const allNs = Number(
    holder.heldNs ?? Object.values(stateNs).reduce((sum, ns) => sum + Number(ns), 0),
  );
  const unknownNs = Number(holder.unknownNs ?? stateNs['unknown'] ?? 0);
  return joined(
    unknownNs > 0 && `leaves out ${percent(unknownNs / allNs)} unknown`,
    ((coverage ?? 1) < 1 || estimatedNs !== '0') && 'partly estimated',
  );
}

function smNoteOf({ smWeightedUtilization, busyNs, smKnownNs, heldNs, knownNs }: Usage): string {
  if (smWeightedUtilization === null) return 'needs 80% of the work traced';
  const unweighed = (Number(heldNs ?? knownNs) - Number(smKnownNs)) / Number(busyNs);
  return unweighed >= MIN_NOTED_FRACTION
    ? `estimated from ${percent(1 - unweighed)} of the work`
    : 'by what the grids could fill';
}

interface TilesProps {
  readonly first: TileProps;
  readonly usage: Usage;
  readonly period: Period;
  readonly currency: string | null;
}

export function Tiles({ first, usage, period, currency }: TilesProps): VNode {
  const { utilization, smWeightedUtilization, gpuHours, unpricedGpuHours } = usage;
  const when = periodText(period, usage);
  const isKnown = utilization !== null;
  const hasWaste = usage.idleGpuHours > 0;
  const noData = `no data ${when}`;
  return (
    <dl class="tiles">
      <Tile {...first} />
      <Tile
        label="Utilization"
        value={percent(utilization)}
        note={isKnown ? doubtsOf(usage) || `busy time ${when}` : noData}
      />
      <Tile label="SM-weighted" value={percent(smWeightedUtilization)} note={smNoteOf(usage)} />
      <Tile
        label="Idle GPU time"
        value={idleTime(usage)}
        note={isKnown ? `of ${gpuTime(gpuHours)} ${when}` : noData}
        isWaste={hasWaste}
      />
      {currency !== null && (
        <Tile
          label={`Idle cost, ${currency}`}
          value={idleCost(usage)}
          note={
            unpricedGpuHours > 0 ? `${gpuTime(unpricedGpuHours)} of GPU time has no price` : when
          }
          isWaste={hasWaste && usage.idleCost !== null}
        />
      )}
    </dl>
  );
}
