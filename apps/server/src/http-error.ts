import { TrawlError, UsageError } from '@trawl/core';

type ErrorStatus = 400 | 401 | 403 | 404 | 409 | 413 | 415 | 429 | 503;

/** A refusal with its HTTP status. `field` names the input that is wrong, so that a form can show it there. */
export class HttpError extends TrawlError {
  readonly status: ErrorStatus;
  readonly field: string | undefined;

  constructor(status: ErrorStatus, message: string, field?: string) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

/** Blames `field` for any wrong input that `read` finds. */
export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UsageError ? new HttpError(400, error.message, field) : error;
  }
}

/** Any fault that is not the caller's is the store's or the disk's. */
export function asHttpError(error: TrawlError): HttpError {
  return error instanceof HttpError ? error : new HttpError(error instanceof UsageError ? 400 : 503, error.message);
}
