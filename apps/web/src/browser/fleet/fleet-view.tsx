import { formatCount } from '@warpwatch/report/for-pages';
import type { VNode } from 'preact';
import type { Address } from '../data/address';
import type { Fleet } from '../data/answers';
import { Findings } from '../parts/findings';
import { Ledger } from '../parts/ledger';
import { Empty } from '../parts/panel';
import { Tiles } from '../parts/tiles';
import { joined, periodText } from '../words';
import { Jobs } from './jobs';
import { MapPanel } from './map-panel';

/** A map of more needs the page's whole width. */
const MAX_GPUS_BESIDE = 1024;

function NoGpus({ ready }: Pick<Fleet, 'ready'>): VNode {
  return (
    <div class="card">
      {ready ? (
        <Empty>
          <strong>No GPU has reported yet.</strong>
          <br />
          The first figures take about 20 seconds. An aggregator needs <code>
            warpwatch agent
          </code>{' '}
          on a GPU node, with the same <code>--kafka</code>.
        </Empty>
      ) : (
        <Empty>No GPU has been read yet.</Empty>
      )}
    </div>
  );
}

export function FleetView({ fleet, address }: { fleet: Fleet; address: Address }): VNode {
  const { gpus, staleGpus, retiredGpus, currency, recent, total, ready } = fleet;
  const { period, search, condition } = address;
  if (gpus + retiredGpus === 0 && total.gpuHours === 0) return <NoGpus ready={ready} />;
  const absent = joined(
    staleGpus > 0 && `${formatCount(staleGpus)} stale`,
    retiredGpus > 0 && `${formatCount(retiredGpus)} more retired`,
  );
  const note = absent || (ready ? 'all reporting' : 'read so far');
  const first = { label: 'GPUs', value: formatCount(gpus), note };
  return (
    <>
      <Tiles first={first} usage={fleet[period]} period={period} currency={currency} />
      <div class="split">
        <Jobs period={period} when={periodText(period, fleet[period])} currency={currency} />
        <Findings />
      </div>
      <div class={gpus > MAX_GPUS_BESIDE ? 'stack' : 'split'}>
        <MapPanel search={search} condition={condition} />
        <Ledger recent={recent} />
      </div>
    </>
  );
}
