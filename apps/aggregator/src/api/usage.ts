// The report to bill by: one flat row for each name, for one period.
import { type Filter, type Level, type LevelViews, type Period, PERIODS } from '@warpwatch/ledger';
import { stringify } from 'csv-stringify/sync';
import { z } from 'zod';
import { LEVEL_NAMES, LEVELS } from '../levels';
import { answerList, selectionOf } from './lists';
import { filterOf, FILTERS, oneOf, PAGING, SORTING } from './parameters';
import { Refusal, route } from './route';
import { CURRENCY, listOf, USAGE_FIGURES, USAGE_ROW } from './schemas';
import { streamText } from './stream';

const FIGURES = Object.keys(USAGE_FIGURES) as (keyof typeof USAGE_FIGURES)[];

/** Quotes on all text keep it whole where a spreadsheet splits at semicolons. */
const CSV = { quoted_string: true, escape_formulas: true, record_delimiter: '\r\n' };

const REPORT = z.object({
  level: oneOf(LEVEL_NAMES).default('job').describe('What each row is.'),
  period: oneOf(PERIODS).default('day').describe('The period that is reported.'),
  ...FILTERS,
  sort: SORTING.sort,
});

function checkFilters(query: z.output<typeof REPORT>): void {
  const { filters } = LEVELS[query.level];
  const given = Object.keys(filterOf(query)) as (keyof Filter)[];
  const stray = given.find((name) => !filters.includes(name));
  if (stray === undefined) return;
  throw new Refusal(
    400,
    `level ${query.level} cannot be filtered by ${stray}, only by: ${filters.join(', ')}`,
  );
}

function entriesOf(view: LevelViews[Level], level: Level, period: Period): [string, unknown][] {
  return [
    ...LEVELS[level].names.map((name): [string, unknown] => [name, Reflect.get(view, name)]),
    ...FIGURES.map((name): [string, unknown] => [name, view[period][name]]),
    ['fromSeconds', period === 'hour' || period === 'day' ? view[period].fromSeconds : null],
  ];
}

export const USAGE_ROUTES = [
  route({
    path: '/usage',
    summary: 'GPU-hours, idle GPU-hours and their cost',
    query: REPORT.extend(PAGING),
    answer: listOf(USAGE_ROW).extend({
      level: z.enum(LEVEL_NAMES),
      period: z.enum(PERIODS),
      currency: CURRENCY,
    }),
    handle(fleet, query) {
      checkFilters(query);
      const { level, period } = query;
      return answerList(fleet, query, {
        path: '/usage',
        level,
        maxRanks: 0,
        head: { ready: fleet.isReady, level, period, currency: fleet.currency },
        itemOf: (view) => Object.fromEntries(entriesOf(view, level, period)),
      });
    },
  }),

  route({
    path: '/usage.csv',
    summary: 'GPU-hours, idle GPU-hours and their cost, for a spreadsheet',
    query: REPORT,
    answer: 'csv',
    refusals: { 503: 'It is not ready, and a CSV file could not say that it is partial.' },
    handle(fleet, query) {
      checkFilters(query);
      const { notReadyReason, currency } = fleet.status();
      if (notReadyReason !== null) {
        throw new Refusal(503, `the report could be partial: ${notReadyReason}`);
      }
      const { level, period } = query;
      const rows = fleet.reader.rows(level, { ...selectionOf(query), maxRanks: 0 }, Date.now());
      function* lines(): Generator<string> {
        yield stringify([[...LEVELS[level].names, ...FIGURES, 'fromSeconds', 'currency']], CSV);
        for (const row of rows) {
          const values = entriesOf(row.view(), level, period).map(([, value]) => value);
          yield stringify([[...values, currency]], CSV);
        }
      }
      return streamText(lines());
    },
  }),
];
