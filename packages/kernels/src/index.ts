export type { KernelClass } from './classify';
export { describeKernel, kernelInfoAt, type KernelInfo } from './describe';
export { fillableSms } from './nvidia/fill';
export { nvidiaOccupancy } from './nvidia/occupancy';
export type { AmdKernel } from './amd/code-object';
export { amdOccupancy, type AmdLaunch, type AmdLimiter, type AmdOccupancy } from './amd/occupancy';
export { type AmdKernels, readAmdKernels } from './amd/read';
export { readAmdKernelsFile } from './amd/read-file';
