import { setTimeout as sleep } from 'node:timers/promises';
import { describeWithKafka, fakeUuid } from '@warpwatch/testing';
import { panelAnswers, ruleAnswers, snapshot, variableAnswers } from './panel-answers';
import { WINDOW_SECONDS } from './panel-answers';
import { ALL, BOARDS, interpolate, QUERIES, RULES, VARIABLES } from './shipped-queries';
import { CLUSTER, HOSTILE_JOB, NODE, startWatchedFleet, TRAINING } from './watched-fleet';

const WINDOW = `${WINDOW_SECONDS}s`;
/** By this second of a window, the one before it has been counted and scraped. */
const QUIET_SECOND = 8;
const MAX_WINDOWS = 8;
const LAP_SECONDS = 4;
const CHOSEN = {
  fleet: { cluster: ALL },
  job: { cluster: CLUSTER, job: TRAINING },
  // The chosen job has no such figure: its hung kernel, whose grid is not known, is half its work.
  'job/SM-weighted': { cluster: 'replay', job: 'graph-decoding' },
  node: { cluster: CLUSTER, node: NODE, gpu: [fakeUuid(1), fakeUuid(2)] },
};

/** The test cannot wait for minutes, so each range becomes one window. rules.backends.ts keeps them. */
const shortened = (query, variables = {}) =>
  interpolate(query, { ...variables, __range: '1h', __rate_interval: '4m' })
    .replace(/\[\d+[mh]:1m\]/g, `[${WINDOW}:100ms]`)
    .replace(/\[\d+[mh]\]/g, `[${WINDOW}]`);

async function quietMoment() {
  const periodMs = WINDOW_SECONDS * 1000;
  await sleep(periodMs - ((Date.now() - QUIET_SECOND * 1000) % periodMs));
  return Date.now() / 1000;
}

async function ask(prometheus, time, query, isRange = false) {
  const { result } = isRange
    ? await prometheus.api('query_range', { query, start: time, end: time, step: 1 })
    : await prometheus.api('query', { query, time });
  return result.map(({ metric, value, values }) => ({
    labels: metric,
    value: Number((value ?? values[0])[1]),
  }));
}

function fits(found, unit, { label, values, count, total, tolerance = 0.02 }) {
  const isNear = (a, b) => Math.abs(a - b) <= tolerance * Math.abs(b) + 1e-9;
  const most = unit === 'percentunit' ? 1 + 1e-9 : Number.MAX_VALUE;
  const keys = found.map(({ labels }) => (label ? labels[label] : ''));
  const sum = found.reduce((all, { value }) => all + value, 0);
  return (
    found.length === (count ?? Object.keys(values).length) &&
    found.every(({ value }) => value >= 0 && value <= most) &&
    (total === undefined || isNear(sum, total)) &&
    (!values ||
      Object.keys(values).every((it) => isNear(found[keys.indexOf(it)]?.value, values[it])))
  );
}

/** Labels that a table has no column for, or that a legend needs and a series lacks. */
function strayLabels({ panel, legendFormat = '' }, found) {
  const needed = [...legendFormat.matchAll(/\{\{(\w+)\}\}/g)].map(([, label]) => label);
  const columns = panel.transformations?.at(-1).options.indexByName;
  return found.flatMap(({ labels }) => [
    ...needed.filter((label) => !(label in labels)),
    ...Object.keys(labels).filter((label) => columns && !(label in columns)),
  ]);
}

async function wrongAnswers(prometheus, time, before, now) {
  const [panels, rules] = [panelAnswers(before, now), ruleAnswers(before, now)];
  expect(Object.keys(panels).sort()).toEqual(QUERIES.map(({ name }) => name).sort());
  const wrong = [];
  const report = (name, found, expected) => wrong.push(JSON.stringify({ name, expected, found }));
  for (const query of QUERIES) {
    const { name, expr, board, range, unit } = query;
    const found = await ask(
      prometheus,
      time,
      shortened(expr, CHOSEN[name] ?? CHOSEN[board]),
      range,
    );
    const isRight = found.length > 0 && fits(found, unit, panels[name]);
    if (!isRight || strayLabels(query, found).length > 0) report(name, found, panels[name]);
  }
  for (const { alert, record = alert, expr } of RULES) {
    const found = await ask(prometheus, time, shortened(expr));
    if (!fits(found, null, rules[record] ?? { count: 0 })) report(record, found, rules[record]);
  }
  return wrong;
}

async function expectVariables(prometheus, now) {
  const options = {};
  for (const { board, name, query, regex } of VARIABLES) {
    const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(
      interpolate(query, CHOSEN[board]),
    );
    const values = await prometheus.api(`label/${label}/values`, { 'match[]': series });
    options[`${board}/${name}`] = values.filter((it) => new RegExp(regex.slice(1, -1)).test(it));
  }
  expect(options).toEqual(variableAnswers(now));
  expect(options['job/job']).toContain(HOSTILE_JOB);
}

/** A quiet alert proves nothing if it reads a series that does not exist. */
async function expectRulesHaveInput(prometheus, time) {
  const selectors = RULES.flatMap(({ expr }) =>
    [
      ...expr
        .replace(/by \(.*?\)|, "\w+"/g, '')
        .matchAll(/\b(?:warpwatch|gpu|hw)_\w+(?:\{.*?\})?/g),
    ].map(([it]) => it),
  );
  expect(selectors.length).toBeGreaterThan(RULES.length);
  // A reason for dropping has no series until it happens.
  for (const selector of new Set(selectors.filter((it) => !it.includes('"dropped"')))) {
    expect([selector, (await ask(prometheus, time, selector)).length]).not.toEqual([selector, 0]);
  }
}

async function expectEveryJobOpens(prometheus, time, { jobs }) {
  for (const { cluster, job, recent } of jobs.filter((it) => !it.job.includes('`'))) {
    const found = {};
    for (const { name, expr } of QUERIES.filter(({ board }) => board === 'job')) {
      found[name] = await ask(prometheus, time, shortened(expr, { cluster, job }));
    }
    expect(found['job/Utilization'].map(({ value }) => value)).toEqual([
      expect.closeTo(recent.utilization),
    ]);
    const weighted = recent.smWeightedUtilization;
    expect(found['job/SM-weighted'].map(({ value }) => value)).toEqual(
      weighted === null ? [] : [expect.closeTo(weighted)],
    );
    const shares = found['job/Kernels/Share of kernel time'].map(({ value }) => value);
    expect(shares.reduce((sum, it) => sum + it, 0)).toBeCloseTo(job === HOSTILE_JOB ? 0 : 1);
  }
}

/** A recording can bring a whole lap's kernels at once, so the panel is averaged over a lap. */
async function expectLaunchRates(prometheus, time, { jobs }) {
  const { expr } = QUERIES.find(({ name }) => name === 'job/Ranks side by side/Launches');
  const endTime = time + LAP_SECONDS + 1;
  await sleep(Math.max(0, endTime * 1000 - Date.now()));
  const replayed = jobs.filter(({ cluster }) => cluster === 'replay');
  expect(replayed).toHaveLength(4);
  for (const { cluster, job, recent } of replayed) {
    const mean = `avg_over_time((${shortened(expr, { cluster, job })})[${LAP_SECONDS}s:100ms])`;
    const [{ value }, ...otherRanks] = await ask(prometheus, endTime, mean);
    const launchesPerSecond = (recent.kernels * 1e9) / Number(recent.heldNs);
    expect(otherRanks).toEqual([]);
    expect(Math.abs(value / launchesPerSecond - 1)).toBeLessThan(0.3);
  }
}

const linksOf = (panel) =>
  (panel.fieldConfig?.overrides ?? []).flatMap(({ properties }) =>
    properties.filter(({ id }) => id === 'links').flatMap(({ value }) => value),
  );

async function expectTracesLink({ prometheus, jaeger }, time) {
  const { expr, panel } = QUERIES.find(({ name }) => name === 'job/Ranks side by side/Launches');
  const [{ labels }] = await ask(prometheus, time, shortened(expr, CHOSEN.job));
  const url = linksOf(panel)
    .find((it) => it.url.startsWith('/explore'))
    .url.replace(/\$\{__data\.fields\.(\w+):percentencode\}/g, (_, label) => labels[label]);
  const panes = JSON.parse(new URLSearchParams(url.split('?')[1]).get('panes'));
  const [{ service, tags }] = panes.traces.queries;
  const wanted = tags.split(' ').map((tag) => tag.split('='));
  const ranks = (await jaeger.spansOf(service))
    .filter(({ attributes }) => wanted.every(([key, value]) => `${attributes[key]}` === value))
    .map(({ attributes }) => `${attributes['gpu.job.rank']}`);
  expect([...new Set(ranks)]).toEqual([labels.gpu_job_rank]);
}

describeWithKafka('the dashboards and rules', (kafka) => {
  test('every query gives the right figures for a live fleet', async () => {
    const fleet = await startWatchedFleet(kafka());
    const { prometheus, api } = fleet;
    let [time, now, wrong] = [0, null, ['the fleet never had two whole snapshots']];
    // The first windows are partial, and a busy machine can deliver one late.
    for (let i = 0; i < MAX_WINDOWS && wrong.length > 0; i++) {
      const before = now;
      time = await quietMoment();
      now = await snapshot(api);
      if (before?.jobs.some(({ job }) => job === TRAINING)) {
        wrong = await wrongAnswers(prometheus, time, before, now);
      }
    }
    expect(wrong).toEqual([]);
    await expectVariables(prometheus, now);
    await expectRulesHaveInput(prometheus, time);
    await expectEveryJobOpens(prometheus, time, now);
    await expectLaunchRates(prometheus, time, now);
    await expectTracesLink(fleet, time);
  });
});

describe.each(BOARDS)('$uid', ({ panels, templating }) => {
  const variablesOf = ({ list }) => list.map(({ name }) => name);

  test('its panels are described, do not overlap, and take their data source from the variable', () => {
    const cells = panels.flatMap(({ gridPos: { x, y, w, h } }) =>
      Array.from({ length: w * h }, (_, i) => (y + Math.floor(i / w)) * 100 + x + (i % w)),
    );
    expect(new Set(cells).size).toBe(cells.length);
    for (const { description, datasource, targets, gridPos } of panels.filter((it) => it.targets)) {
      expect(description).toMatch(/\.$/);
      expect(gridPos.x + gridPos.w).toBeLessThanOrEqual(24);
      for (const { uid } of [datasource, ...targets.map((it) => it.datasource)]) {
        expect(uid).toBe('${datasource}');
      }
    }
  });

  test('its links lead to dashboards and variables that exist, from columns that exist', () => {
    for (const panel of panels) {
      for (const { url } of linksOf(panel)) {
        const all = (pattern) => [...url.matchAll(pattern)].map(([, it]) => it);
        const columns = Object.keys(panel.transformations.at(-1).options.indexByName);
        expect(columns).toEqual(
          expect.arrayContaining(all(/__data\.fields\.(\w+):percentencode/g)),
        );
        expect(variablesOf(templating)).toEqual(expect.arrayContaining(all(/\$\{([a-z]+)/g)));
        if (url.startsWith('/explore')) continue;
        const target = BOARDS.find(({ uid }) => url.startsWith(`/d/${uid}?`));
        expect(variablesOf(target.templating)).toEqual(expect.arrayContaining(all(/var-(\w+)/g)));
      }
    }
  });
});
