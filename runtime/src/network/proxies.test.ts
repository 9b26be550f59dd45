import { expect, test } from 'vitest'
import { readProxySettings } from './proxies.ts'

const proxyOf = (variables: Record<string, string>, url: string) =>
  readProxySettings(variables)?.proxyFor(new URL(url))

test.each([
  ['corp.example', 'corp.example a.b.corp.example CORP.example.', 'acorp.example corp.example.org'],
  ['.corp.example', 'corp.example a.corp.example', 'acorp.example'],
  ['*.Corp.example', 'a.corp.example', 'acorp.example'],
  ['a.example, b.example;c.example d.example,', 'a.example b.example c.example d.example', 'e.example'],
  ['wiki:8443,api:443', 'wiki:8443 api', 'wiki api:8443'],
  ['https://wiki.example/', 'wiki.example', 'example'],
  [
    '10.0.0.0/8,172.16.0.0/12',
    '10.2.3.4 172.31.0.1:8443 [::ffff:10.0.0.1]',
    '11.0.0.1 172.32.0.1 10.example',
  ],
  ['192.168/16,10.1.2.3/24', '192.168.9.9 10.1.2.200', '192.169.0.1 10.1.3.1'],
  ['10.*,192.168.1.7', '10.9.9.9 192.168.1.7', '110.0.0.1 10.example.com 192.168.1.70'],
  [
    'fd12::/16,2001:db8:0::1,[2001:db8::2]:8443',
    '[fd12::9] [2001:db8::1] [2001:db8::2]:8443',
    '[2001:db8::2]',
  ],
  ['<local>', 'wiki', 'wiki.example'],
  ['10.0.0.0/99,/,:', 'localhost', '10.0.0.1 wiki'],
  ['', 'localhost a.localhost 127.0.0.9 [::1] 0.0.0.0 169.254.0.1', 'localhost.example 128.0.0.1'],
])('NO_PROXY=%s covers %s, and not %s', (NO_PROXY, direct, proxied) => {
  const isProxied = (host: string) => !!proxyOf({ HTTPS_PROXY: 'proxy:3128', NO_PROXY }, `https://${host}`)
  expect(direct.split(' ').filter(isProxied)).toEqual([])
  expect(proxied.split(' ').filter(isProxied)).toEqual(proxied.split(' '))
})

test('each scheme has its variable, lower case wins, and an empty variable is unset', () => {
  const variables = { https_proxy: 'a:1', HTTPS_PROXY: 'b:1', http_proxy: '', HTTP_PROXY: 'https://c/' }
  const origins = ['https', 'wss', 'http', 'ws'].map(
    (scheme) => proxyOf(variables, `${scheme}://x`)?.url?.origin,
  )
  expect(origins).toEqual(['http://a:1', 'http://a:1', 'https://c', 'https://c'])
  expect(proxyOf({ HTTP_PROXY: 'a:1' }, 'https://x')).toBeUndefined()
  expect(proxyOf({ ...variables, no_proxy: '*' }, 'https://x')).toBeUndefined()
  expect(readProxySettings({ HTTPS_PROXY: ' ', NO_PROXY: 'x' })).toBeUndefined()
})

test.each(['p@ss/w#rd:%', 'p%40ss%2Fw%23rd%3A%25'])(
  'the password %s is sent decoded, and is a secret',
  (text) => {
    const settings = readProxySettings({ HTTPS_PROXY: `http://CORP\\ada:${text}@proxy:3128` })
    const { url, headers } = settings.proxyFor(new URL('https://x'))
    expect(url.href).toBe('http://proxy:3128/')
    expect(atob(headers['proxy-authorization'].slice('Basic '.length))).toBe('CORP\\ada:p@ss/w#rd:%')
    expect(settings.secrets).toEqual(expect.arrayContaining([text, 'p@ss/w#rd:%']))
  },
)
