import { tldts } from '@trawl/core';
import { isLocalName, isPrivateAddress } from '@trawl/web';

/** Whether a host shows by its spelling that it is not on the Internet: a private address, or a name under no public suffix. */
export function isPlainlyLocal(host: string): boolean {
  const { isIp, isIcann } = tldts().parse(host);
  return isIp ? isPrivateAddress(host) : isLocalName(host) || isIcann === false;
}
