export interface Series {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly value: number;
}

export interface Scrape {
  readonly series: readonly Series[];
  /** Those of that name that have all these labels. */
  all(name: string, labels?: Readonly<Record<string, string>>): Series[];
  /** Undefined if there is none. Throws if there are several. */
  value(name: string, labels?: Readonly<Record<string, string>>): number | undefined;
}

/** Reads the body of a `/metrics` response. Label values keep their escapes. */
export function parseSeries(text: string): Scrape {
  const lines = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)];
  const series = lines.map(([, name = '', labels = '', value]): Series => {
    const pairs = [...labels.matchAll(/(\w+)="((?:\\.|[^"\\])*)"/g)];
    const entries = pairs.map(([, key = '', its = '']): [string, string] => [key, its]);
    return { name, labels: Object.fromEntries(entries), value: Number(value) };
  });
  const all: Scrape['all'] = (name, labels = {}) =>
    series.filter(
      (each) =>
        each.name === name && Object.keys(labels).every((key) => each.labels[key] === labels[key]),
    );
  return {
    series,
    all,
    value(name, labels) {
      const found = all(name, labels);
      if (found.length > 1) throw new Error(`${found.length} series: ${JSON.stringify(found)}`);
      return found[0]?.value;
    },
  };
}
