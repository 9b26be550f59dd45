import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseConnectionString } from './connection-string.ts'
import { readSettings } from './settings.ts'

test.each([
  ['postgres://u:p@h:1/d', { user: 'u', password: 'p', host: 'h', port: '1', dbname: 'd' }],
  ['postgresql://a:1,[::1],b:2/d', { host: 'a,::1,b', port: '1,,2', dbname: 'd' }],
  ['postgres://%2Frun%2Fpg/my%20db', { host: '/run/pg', dbname: 'my db' }],
  ['postgres://u@/d?host=/cloudsql/a:b:c', { user: 'u', host: '/cloudsql/a:b:c', dbname: 'd' }],
  ['postgres://h:1?user=a@b&password=x+y/z', { host: 'h', port: '1', user: 'a@b', password: 'x+y/z' }],
  ['postgres://u@srv:p@h/d@x', { user: 'u@srv', password: 'p', host: 'h', dbname: 'd@x' }],
  ['postgres://h?options=-c+a%3Db', { host: 'h', options: '-c a=b' }],
  [
    String.raw` host = h password='it\'s a \\' user=a\ b dbname='' `,
    { host: 'h', password: "it's a \\", user: 'a b' },
  ],
])('%s', (text, parameters) => expect(parseConnectionString(text)).toEqual(parameters))

test('a password is read whole, whether it is percent-encoded or not', () => {
  const characters = fc.constantFrom(...'a1@/:?#&=+ é[]\\\'",')
  const property = fc.property(fc.string({ unit: characters, minLength: 1 }), (password) => {
    for (const written of [password, encodeURIComponent(password)]) {
      const read = parseConnectionString(`postgres://u:${written}@h:1/d?sslmode=require`)
      expect(read).toEqual({ user: 'u', password, host: 'h', port: '1', dbname: 'd', sslmode: 'require' })
    }
  })
  fc.assert(property, { seed: 1, numRuns: 1000 })
  expect(parseConnectionString('postgres://u:100%z@h/d').password).toBe('100%z')
})

test.each([
  ['', 'prefer'],
  ['sslrootcert=ca.pem', 'require'],
  ['sslrootcert=system&sslmode=require', 'verify-full'],
  ['ssl=true', 'verify-full'],
  ['sslmode=no-verify&uselibpqcompat=true&schema=public', 'require'],
])('with "%s" the mode is %s', (query, mode) => {
  expect(readSettings(`postgres://u@h/d?${query}`, {}).sslMode).toBe(mode)
})

test('libpq’s variables fill in what the URL leaves out', () => {
  const { servers, sslMode } = readSettings('postgres://u@a,b/d', { PGHOST: 'c', PGSSLMODE: 'verify-ca' })
  expect([sslMode, ...servers.map(({ host, port }) => `${host}:${port}`)]).toEqual([
    'verify-ca',
    'a:5432',
    'b:5432',
  ])
})

test.each([
  ['postgres://u:hunter2@h/d?sslMode=verify-full', 'Did you mean "sslmode"?'],
  ['postgres://u:hunter2@h/d?sslmode=required', 'write one of disable, allow'],
  ['postgres://u:hunter2@h:99999/d', 'port must be a number'],
  ['postgres://u:hunter2/d', 'must look like'],
  ['jdbc:postgresql://h/d?password=hunter2', 'must look like'],
  ["host=h password='hunter2", 'must look like'],
  ['service=main password=hunter2', 'write out the service’s settings'],
])('%s is refused, and its password is not shown', (url, words) => {
  expect(() => readSettings(url, {})).toThrow(words)
  expect(() => readSettings(url, {})).not.toThrow('hunter2')
})
