/** Which hosts are reached without the proxy. Names are compared as they are written, and are never resolved. */
import { isIP } from 'node:net'
import { fitsWildcard } from '@turnkeep/contracts'
import ipaddr from 'ipaddr.js'

/** To a proxy these would mean its own machine, and a cloud's metadata service would give the proxy's identity. */
const ALWAYS_DIRECT =
  'localhost 127.0.0.0/8 ::1 0.0.0.0 :: 169.254.0.0/16 fe80::/10 fd00:ec2::/32 metadata.google.internal'

type HostTest = (host: string) => boolean

/** A URL's host as sockets take it: an IPv6 address has no brackets. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '')

export const isSecure = ({ protocol }: URL): boolean => protocol === 'https:' || protocol === 'wss:'

export const portOf = (url: URL): number => Number(url.port) || (isSecure(url) ? 443 : 80)

/** Takes one address, or a range. macOS leaves out a range's last zeros, as in `169.254/16`. */
function rangeTest(entry: string): HostTest | undefined {
  const [written = '', bits] = entry.replace(/[[\]]/g, '').split('/')
  const isShort = bits !== undefined && /^\d+(\.\d+){0,2}$/.test(written)
  const start = isShort ? `${written}.0.0.0`.split('.', 4).join('.') : written
  const cidr = `${start}/${bits ?? (isIP(start) === 4 ? 32 : 128)}`
  if (!isIP(start) || !ipaddr.isValidCIDR(cidr)) return undefined
  const range = ipaddr.parseCIDR(cidr)
  return (host) => {
    const address = isIP(host) ? ipaddr.process(host) : undefined
    return address?.kind() === range[0].kind() && address.match(range)
  }
}

/** `example.com`, `.example.com` and `*.example.com` all cover the domain and every name below it. */
function nameTest(entry: string): HostTest {
  if (entry === '<local>') return (host) => !/[.:]/.test(host)
  // `10.*` is meant for addresses, and must not cover `10.example.com`.
  if (/^\d[\d.*]*$/.test(entry)) return (host) => isIP(host) === 4 && fitsWildcard(entry, host)
  const domain = entry.replace(/^\*?\.|\.$/g, '')
  return (host) => fitsWildcard(domain, host) || fitsWildcard(`*.${domain}`, host)
}

function entryTest(written: string): (host: string, port: number) => boolean {
  const entry = written.replace(/^\w+:\/\/|\/$/g, '')
  const [, hosts = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? []
  const covers = rangeTest(hosts) ?? nameTest(hosts)
  return (host, port) => (onlyPort === undefined || Number(onlyPort) === port) && covers(host)
}

/** Reads the value of `NO_PROXY`. The result says whether a URL is reached directly. */
export function parseNoProxy(list: string): (url: URL) => boolean {
  const entries = `${ALWAYS_DIRECT} ${list}`.toLowerCase().match(/[^\s,;"']+/g) ?? []
  const tests = entries.map(entryTest)
  return (url) => {
    const [host, port] = [hostOf(url).replace(/\.$/, ''), portOf(url)]
    return tests.some((covers) => covers(host, port))
  }
}
