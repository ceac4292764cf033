import fc from 'fast-check';
import { at } from '../test/readings';
import { inputsOf, SECONDS, truthOf, world } from '../test/world';
import { Ledger } from './ledger';
import { HELD_STATES, STATES } from './states';
import { WINDOW_NS } from './window';

/** The ledger allows 1.8 µs for each kernel, which a flawless driver does not add. */
const TOLERANCE_NS = 200_000;

const sum = (values) => values.reduce((a, b) => a + b, 0);

test('from records and readings, it finds what really happened on a time-sliced GPU', () => {
  fc.assert(
    fc.property(world, fc.nat(3), fc.constantFrom(0, 1e6), (w, lagSeconds, compactAt) => {
      const backlogLimits = { compactAt, max: 1e6 };
      const ledger = new Ledger({ incarnation: 'i', cluster: 'c', node: 'n', backlogLimits });
      const windows = [];
      for (const input of inputsOf(w, lagSeconds)) {
        if ('type' in input) {
          ledger.push(input);
          continue;
        }
        ledger.observe(input);
        const nowNs = input.endNs + at(lagSeconds) - at(0);
        if (nowNs < at(SECONDS)) windows.push(...ledger.collect(nowNs));
      }
      windows.push(...ledger.finish());
      expect(windows.map(({ watch }) => watch)).toEqual(['always', 'always', 'farewell']);

      windows.forEach(({ stateNs, shares }, i) => {
        const truth = truthOf(w, i);
        const found = { ...stateNs };
        for (const { job, heldNs, inputWaitNs = 0, ...share } of shares) {
          const figures = { ...share.stateNs, held: heldNs, wait: inputWaitNs };
          for (const [key, ns] of Object.entries(figures)) found[`${job}/${key}`] = ns;
          truth[`${job}/wait`] = Math.min(truth[`${job}/wait`] ?? 0, share.stateNs.idle);
          expect(sum(Object.values(share.stateNs))).toBeLessThanOrEqual(heldNs);
        }
        const keys = w.seesPids ? Object.keys({ ...truth, ...found }) : STATES;
        const wrong = keys.filter(
          (key) => Math.abs((found[key] ?? 0) - (truth[key] ?? 0)) > TOLERANCE_NS,
        );
        expect(wrong.map((key) => [i, key, found[key], truth[key]])).toEqual([]);

        expect(sum(Object.values(stateNs))).toBe(WINDOW_NS);
        expect(Object.values(found).filter((ns) => !Number.isInteger(ns) || ns < 0)).toEqual([]);
        for (const state of HELD_STATES) {
          const restNs = stateNs[state] - sum(shares.map((share) => share.stateNs[state]));
          if (w.seesPids || !['idle', 'untraced'].includes(state)) expect(restNs).toBe(0);
          else expect(restNs).toBeGreaterThanOrEqual(0);
        }
      });
    }),
    { numRuns: 120, endOnFailure: true },
  );
});
