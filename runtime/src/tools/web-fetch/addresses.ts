/** Which addresses may be fetched. Nothing here opens a socket. */
import { isIP } from 'node:net'
import { fitsWildcard } from '@turnkeep/contracts'
import ipaddr from 'ipaddr.js'

type Address = ipaddr.IPv4 | ipaddr.IPv6

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3')
/** Azure serves each machine its own platform data from this address in a public range. */
const AZURE_PLATFORM = '168.63.129.16'

/** An IPv4 address in IPv6's mapped form comes back as IPv4. */
function parse(text: string): Address | undefined {
  if (isIP(text) === 4) return ipaddr.parse(text)
  // The text is normalised through a URL, because ipaddr.js would take `::1.2.3.4` for a mapped address.
  const url = `http://[${text}]`
  return isIP(text) === 6 && URL.canParse(url)
    ? ipaddr.process(new URL(url).hostname.slice(1, -1))
    : undefined
}

function isPublic(address: Address): boolean {
  if (address.range() !== 'unicast') return false
  return address.kind() === 'ipv6' ? address.match(GLOBAL_IPV6) : address.toString() !== AZURE_PLATFORM
}

const fitsName = (entry: string, host: string): boolean =>
  fitsWildcard(entry.toLowerCase(), host.replace(/\.$/, ''))

/** Whether the host may be connected to whatever its address is. */
export function isAllowedByName(host: string, allowPrivate: readonly string[]): boolean {
  return !isIP(host) && allowPrivate.some((entry) => !isIP(entry) && fitsName(entry, host))
}

function covers(entry: string, host: string, address: Address): boolean {
  if (isIP(entry)) return parse(entry)?.toString() === address.toString()
  if (!entry.includes('/')) return fitsName(entry, host)
  const range = ipaddr.parseCIDR(entry)
  return range[0].kind() === address.kind() && address.match(range)
}

/** `text` is an address that `host` resolved to. */
export function mayConnect(host: string, text: string, allowPrivate: readonly string[]): boolean {
  const address = parse(text)
  return (
    address !== undefined && (isPublic(address) || allowPrivate.some((entry) => covers(entry, host, address)))
  )
}
