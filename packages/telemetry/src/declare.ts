export type AttributeValue = string | number;

export interface Attribute<Value extends AttributeValue = AttributeValue> {
  readonly key: string;
  readonly type: 'string' | 'int';
  readonly description: string;
  /** Every value that it can take, where the set is closed. */
  readonly values?: readonly Value[];
}

/** Attributes by the short names that code uses for them. */
export type AttributeSet = Readonly<Record<string, Attribute>>;

/** A value for each attribute of a set. Null means "not known", and is left out of the export. */
export type ValuesOf<Set extends AttributeSet> = {
  readonly [Name in keyof Set]: (Set[Name] extends Attribute<infer Value> ? Value : never) | null;
};

export type Attributes = Readonly<Record<string, AttributeValue>>;

/** A UCUM unit. A name in braces is a plain count. */
export type Unit = 's' | 'By' | 'By/s' | 'W' | 'J' | 'Hz' | 'Cel' | '1' | `{${string}}`;

interface Declaration<Set extends AttributeSet> {
  readonly name: string;
  /** It is another exporter's name, which Prometheus gets as it is. */
  readonly isNameFinal?: true;
  readonly unit: Unit;
  readonly description: string;
  readonly attributes: Set;
}

export interface ScalarMetric<Set extends AttributeSet = AttributeSet> extends Declaration<Set> {
  readonly kind: 'counter' | 'updowncounter' | 'gauge';
}

export interface HistogramMetric<Set extends AttributeSet = AttributeSet> extends Declaration<Set> {
  readonly kind: 'histogram';
  /** Inclusive upper bounds, ascending. A last bucket takes the rest. */
  readonly boundaries: readonly number[];
}

export type Metric = ScalarMetric | HistogramMetric;

export function stringAttribute(key: string, description: string): Attribute<string> {
  return { key, type: 'string', description };
}

export function intAttribute(key: string, description: string): Attribute<number> {
  return { key, type: 'int', description };
}

export function enumAttribute<const Value extends string>(
  key: string,
  description: string,
  values: readonly Value[],
): Attribute<Value> {
  return { key, type: 'string', description, values };
}

/** A total that never goes down. */
export function counter<Set extends AttributeSet>(fields: Declaration<Set>): ScalarMetric<Set> {
  return { kind: 'counter', ...fields };
}

/** An amount that can be added up across series, and can go down. */
export function upDownCounter<Set extends AttributeSet>(
  fields: Declaration<Set>,
): ScalarMetric<Set> {
  return { kind: 'updowncounter', ...fields };
}

export function gauge<Set extends AttributeSet>(fields: Declaration<Set>): ScalarMetric<Set> {
  return { kind: 'gauge', ...fields };
}

export function histogram<Set extends AttributeSet>(
  fields: Omit<HistogramMetric<Set>, 'kind'>,
): HistogramMetric<Set> {
  return { kind: 'histogram', ...fields };
}

/** The known values, under their exported keys. */
export function attributesOf<Set extends AttributeSet>(
  set: Set,
  values: ValuesOf<Set>,
): Attributes {
  const attributes: Record<string, AttributeValue> = {};
  for (const [name, { key }] of Object.entries(set)) {
    const value = (values as Record<string, AttributeValue | null>)[name] ?? null;
    if (value !== null) attributes[key] = value;
  }
  return attributes;
}
