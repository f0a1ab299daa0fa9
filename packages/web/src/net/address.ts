import { isIP, isIPv4 } from 'node:net';

/** What the IANA registry lists as not reachable from the whole Internet, and multicast. */
const PRIVATE_V4: [first: number, size: number][] = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.0.2.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '224.0.0.0/3',
].map((range) => {
  const [first = '', bits] = range.split('/');
  return [numberOf(first), 2 ** (32 - Number(bits))];
});

function numberOf(ipv4: string): number {
  return ipv4.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
}

function isPrivateV4(address: number): boolean {
  return PRIVATE_V4.some(([first, size]) => address >= first && address < first + size);
}

function groupsOf(ipv6: string): number[] {
  const [head = [], tail = []] = ipv6.split('::').map((half) => half.split(':').filter(Boolean));
  const zeros = Array<string>(8 - head.length - tail.length).fill('0');
  return [...head, ...zeros, ...tail].map((group) => Number.parseInt(group, 16));
}

function isPrivateV6(groups: number[]): boolean {
  const [first = 0, second = 0] = groups;
  const carried = (at: number): boolean => isPrivateV4((groups[at] ?? 0) * 0x10000 + (groups[at + 1] ?? 0));
  const prefix = groups.slice(0, 6).map((group) => group.toString(16));
  // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address that they carry.
  if (prefix.join(':') === '0:0:0:0:0:ffff' || prefix.join(':') === '64:ff9b:0:0:0:0') return carried(6);
  if (first === 0x2002) return carried(1);
  // Teredo and the other protocol assignments, and the two blocks for documentation.
  if (first === 0x2001) return second < 0x200 || second === 0xdb8;
  if (first === 0x3fff) return second < 0x1000;
  return first < 0x2000 || first > 0x3fff;
}

export function withoutBrackets(host: string): string {
  return host.startsWith('[') ? host.slice(1, -1) : host;
}

/** Whether an IP address, in any spelling that a URL allows, is off the public Internet. So is what is no address. */
export function isPrivateAddress(address: string): boolean {
  const bare = withoutBrackets(address);
  const host = withoutBrackets(URL.parse(`http://${bare.includes(':') ? `[${bare}]` : bare}/`)?.hostname ?? '');
  if (isIP(host) === 0) return true;
  return isIPv4(host) ? isPrivateV4(numberOf(host)) : isPrivateV6(groupsOf(host));
}

/** Names that only mean something inside a network. */
export function isLocalName(host: string): boolean {
  return isIP(host) === 0 && /^[^.]+\.?$|\.(?:localhost|local|internal|home\.arpa)\.?$/.test(host);
}
