// The totals that windows must give, by plain bigint sums. It shares no code with the ledger.
import { STATES, WINDOW_NS } from './windows';

/** Exact figures by row, for windows of which no two cover the same time of one GPU. */
export function oracleOf(windows) {
  const rows = {};
  const big = BigInt;
  const add = (names, figures, fraction = 1) => {
    for (const name of names) {
      const row = (rows[name] ??= {});
      for (const field in figures) {
        // A count of kernels is not weighted. `BigInt` refuses a product that is not whole.
        const value = big(figures[field] * (field === 'kernels' ? 1 : fraction));
        row[field] = (row[field] ?? 0n) + value;
      }
    }
  };

  for (const window of [...windows, ...silenceAmong(windows)]) {
    const { cluster, node, gpuUuid, gpuModel, stateNs, shares } = window;
    const fraction = window.slice?.fraction;
    const knownNs = WINDOW_NS - stateNs.unknown;
    const figures = { ...stateNs, knownNs, ...smOf(window, knownNs) };
    add([`gpus ${cluster} ${node} ${gpuUuid}`], figures);
    add(
      ['fleet', `clusters ${cluster}`, `nodes ${cluster} ${node}`, `models ${gpuModel}`],
      figures,
      fraction,
    );
    for (const share of shares) {
      const { job, rank, heldNs, kernels, owner = {}, kernelTimes = [] } = share;
      const own = { ...share.stateNs, heldNs, kernels, ...smOf(share, heldNs) };
      const holders = [
        `jobs ${cluster} ${job}`,
        ...(owner.namespace ? [`namespaces ${cluster} ${owner.namespace}`] : []),
        ...(owner.user ? [`users ${cluster} ${owner.user}`] : []),
        ...Object.entries(owner.labels ?? {}).map((pair) => `labels ${pair.join(' ')}`),
      ];
      add([`ranks ${cluster} ${job} ${rank} ${gpuUuid}`], own);
      add(holders, own, fraction);
      for (const { name, ...times } of kernelTimes) add([`kernels ${name}`], times);
    }
  }
  return mapValues(rows, (row) => mapValues(row, String));
}

/** What the oracle covers of an aggregator's totals, in its shape. */
export function exactFiguresOf(totals) {
  const fields = 'knownNs heldNs kernels smWeightedNs smKnownNs launches totalNs'.split(' ');
  return mapValues(totals, (total) => ({
    ...total.stateNs,
    ...Object.fromEntries(fields.filter((it) => it in total).map((it) => [it, String(total[it])])),
  }));
}

/** A window of `unknown` time for each that is missing between two of a watched GPU. */
export function silenceAmong(windows) {
  const stateNs = { ...Object.fromEntries(STATES.map((state) => [state, 0])), unknown: WINDOW_NS };
  const latest = new Map();
  const silence = [];
  for (const window of windows.toSorted((a, b) => a.startSeconds - b.startSeconds)) {
    const last = latest.get(window.gpuUuid);
    latest.set(window.gpuUuid, window);
    if (last?.watch !== 'always') continue;
    for (let at = last.startSeconds + 10; at < window.startSeconds; at += 10) {
      silence.push({ ...last, startSeconds: at, stateNs, smWeightedNs: null, shares: [] });
    }
  }
  return silence;
}

function smOf({ smWeightedNs, stateNs }, overNs) {
  const { compute, communication, transfer, untraced } = stateNs;
  if (smWeightedNs !== null) return { smWeightedNs, smKnownNs: overNs - untraced };
  return { smWeightedNs: 0, smKnownNs: overNs - compute - communication - transfer - untraced };
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}
