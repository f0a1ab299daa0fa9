import { randomUUID } from 'node:crypto';

/** A name for a turn or a holder of permits, with 60 random bits. Redis hashes and stores it several times for each call. */
export const newToken = (): string => randomUUID().replaceAll('-', '').slice(0, 16);
