import { crc32 } from 'node:zlib';
import type { NewRecord } from '../log';
import { type ChunkRef, encodeManifest, keyOf, type Manifest } from './format';
import type { Shelf } from './shelf';

/** Makes one term's checkpoints, each of which builds on the last one that was read back. */
export class CheckpointWriter {
  private serial = 0;

  constructor(
    private readonly shelf: Shelf,
    private readonly term: number,
  ) {}

  /** The chunks that the topic lacks, and then the manifest. */
  recordsOf(chunks: readonly Uint8Array[], covers: Omit<Manifest, 'chunks'>): NewRecord[] {
    const { stored } = this.shelf;
    const refs = new Map(stored?.chunks.map((chunk, i) => [chunk, stored.manifest.chunks[i]!]));
    const fresh = new Map<string, Uint8Array>();
    const refOf = (chunk: Uint8Array): ChunkRef => {
      let ref = refs.get(chunk);
      if (!ref) {
        refs.set(chunk, (ref = [keyOf('chunk', this.term, this.serial++), crc32(chunk)]));
        fresh.set(ref[0], chunk);
      }
      return ref;
    };
    const manifest = encodeManifest({ ...covers, chunks: chunks.map(refOf) });
    this.shelf.expect(fresh);
    return [
      ...[...fresh].map(([key, chunk]) => ({
        key,
        value: Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length),
      })),
      { key: keyOf('manifest', this.term, this.serial++), value: manifest },
    ];
  }
}
