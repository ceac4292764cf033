// What native/addon/surveyor.cpp gives. Whatever the driver has no reading for is absent.

/** In the driver's own units. Those from `powerMilliwatts` on are a whole GPU's, and read seldom. */
export type Figure =
  | 'busyPercent'
  | 'memoryBusyPercent'
  | 'memoryTotalBytes'
  | 'memoryReservedBytes'
  | 'memoryFreeBytes'
  | 'memoryUsedBytes'
  | 'enginePercent'
  | 'smPercent'
  | 'occupancyPercent'
  | 'tensorPercent'
  | 'dramPercent'
  | 'pcieSentMibPerSecond'
  | 'pcieReceivedMibPerSecond'
  | 'throttleBits'
  | 'powerMilliwatts'
  | 'powerLimitMilliwatts'
  | 'energyMillijoules'
  | 'smClockMhz'
  | 'memoryClockMhz'
  | 'temperatureCelsius'
  | 'memoryTemperatureCelsius'
  | 'fanPercent'
  | 'encoderPercent'
  | 'decoderPercent'
  | 'pcieReplays'
  | 'eccCorrected'
  | 'eccUncorrected'
  | 'correctableRemappedRows'
  | 'uncorrectableRemappedRows'
  | 'rowRemapFailure';

export interface SurveyedProcess {
  readonly pid: number;
  readonly kind: 'compute' | 'graphics' | 'mps';
  readonly memoryBytes?: number | undefined;
  readonly busyPercent?: number | undefined;
}

/** A GPU, or a MIG slice, which has its GPU's index, model and addresses. */
export interface SurveyedDevice {
  readonly uuid: string;
  readonly index: number;
  readonly model?: string;
  readonly architecture?: string;
  readonly driverVersion?: string;
  readonly pciBusId?: string;
  readonly minorNumber?: number;
  readonly watchesXids?: 1;
  /** A slice has these five. */
  readonly parentUuid?: string;
  readonly profile?: string;
  readonly fraction?: number;
  readonly instanceId?: number;
  readonly smCount?: number;
  /** On the monotonic clock. They are equal when there is no new interval. */
  readonly startNs: bigint;
  readonly endNs: bigint;
  /** It is in MIG mode, so its time belongs to its slices. */
  readonly isSplit: boolean;
  /** No process, no load and next to no memory in use: not even a hidden process holds it. */
  readonly isVacant: boolean;
  readonly figures: Readonly<Partial<Record<Figure, number>>>;
  readonly processes?: readonly SurveyedProcess[];
}

export interface Xid {
  /** The whole GPU's. */
  readonly uuid: string;
  readonly code: number;
  /** The MIG instance, if it concerns only one. */
  readonly instanceId?: number;
}

export interface Round {
  /** When it began, on the monotonic clock. */
  readonly atNs: bigint;
  readonly devices: readonly SurveyedDevice[];
  readonly xids: readonly Xid[];
  /** What could not be read, and NVML's status. */
  readonly failure?: { readonly subject: string; readonly status: number };
}

/** No call waits for NVML. */
export interface Surveyor {
  /** The rounds since the last call, oldest first. Null if there is no NVML. */
  take(): Round[] | null;
  close(): void;
}
