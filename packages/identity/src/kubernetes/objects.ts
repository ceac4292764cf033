// The parts of the API's objects that we read. The rest is dropped as it is parsed.
import * as z from 'zod';

const strings = z.record(z.string(), z.string()).nullish();

const REFERENCE = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: z.string(),
  controller: z.boolean().nullish(),
});
const METADATA = z.object({
  uid: z.string(),
  labels: strings,
  ownerReferences: z.array(REFERENCE).nullish(),
});
const statuses = z
  .array(z.object({ name: z.string(), containerID: z.string().nullish() }))
  .nullish();

export const OBJECT = z.object({ metadata: METADATA });
export const POD = z.object({
  metadata: METADATA.extend({ name: z.string(), namespace: z.string(), annotations: strings }),
  status: z
    .object({
      phase: z.string().nullish(),
      containerStatuses: statuses,
      initContainerStatuses: statuses,
      ephemeralContainerStatuses: statuses,
    })
    .nullish(),
});
export const VERSIONED = z.object({ metadata: z.object({ resourceVersion: z.string() }) });
export const POD_LIST = VERSIONED.extend({ items: z.array(POD).nullish() });
export const EVENT = z.object({ type: z.string(), object: z.unknown() });
export const STATUS = z.object({ code: z.number() });
export const RESOURCE_LIST = z.object({
  resources: z.array(z.object({ name: z.string(), kind: z.string(), namespaced: z.boolean() })),
});

export type Reference = z.infer<typeof REFERENCE>;
export type Metadata = z.infer<typeof METADATA>;
export type PodObject = z.infer<typeof POD>;

export function parseAs<Shape>(schema: z.ZodType<Shape>, value: unknown): Shape {
  const { data, error } = schema.safeParse(value);
  if (error) throw new Error(`its answer has a wrong "${error.issues[0]!.path.join('.')}"`);
  return data;
}

/** A static pod's controller is its node, which is no workload. */
export function controllerOf({ ownerReferences }: Metadata): Reference | undefined {
  return ownerReferences?.find(({ controller, kind }) => controller && kind !== 'Node');
}
