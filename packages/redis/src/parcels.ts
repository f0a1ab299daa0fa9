import { type Batch, type Group, packBatch, shardOf, unpackBatch } from '@trawl/core';

/** The part of a batch that belongs in one shard. A root thus arrives in the same step as the links that need it. */
export interface Parcel {
  groups: Group[];
  roots: string[];
}

export const emptyParcel = (): Parcel => ({ groups: [], roots: [] });

/** By shard; a shard that gets nothing has no parcel. */
export function parcelsOf({ groups, roots }: Batch, shardCount: number): Map<number, Parcel> {
  const parcels = new Map<number, Parcel>();
  function parcelFor(site: string): Parcel {
    const shard = shardOf(site, shardCount);
    const parcel = parcels.get(shard) ?? emptyParcel();
    parcels.set(shard, parcel);
    return parcel;
  }
  for (const group of groups) parcelFor(group.site).groups.push(group);
  for (const { site, text } of roots) parcelFor(site).roots.push(text);
  return parcels;
}

/** One batch of an outbox. Redis keeps it without reading it. */
export const packParcels = (parcels: Map<number, Parcel>): Buffer => packBatch(JSON.stringify([...parcels]));

export const unpackParcels = (packed: Buffer): Map<number, Parcel> =>
  new Map(JSON.parse(unpackBatch(packed).toString()));
