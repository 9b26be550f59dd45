import type { Config } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { findSecrets } from './secrets.ts'

/** The search goes by names and not by the schema, so any shape will do. */
const secretsOf = (server: object, variables = {}) =>
  findSecrets({ mcpServers: { shop: server } } as unknown as Config, variables, [])

test.each([
  { apiKey: 'hunter22' },
  { headers: { Authorization: 'Bearer hunter22' } },
  { url: 'https://ann:hunter%322@shop.example/' },
  { url: 'https://shop.example/?token=hunter22' },
  { env: { DB: 'mongodb+srv://ann:hunter22@db.example/' } },
  { args: ['--api-key', 'hunter22'] },
  { args: ['--api-key=hunter22'] },
  { args: ['-e', 'SHOP_TOKEN=hunter22'] },
  { args: ['--header', 'Authorization: Bearer hunter22'] },
  { args: ['--db=postgres://ann:hunter22@db.example/'] },
])('the secret in %j is found', (server) => {
  expect(secretsOf(server)).toContain('hunter22')
})

test('a variable is a secret by its name, or by being handed on', () => {
  const variables = { MY_TOKEN: 'named-one', PLAIN: 'handed-on', MODEL: 'ordinary' }
  expect(secretsOf({ env: { A: 'x handed-on' }, command: 'ordinary' }, variables).sort()).toEqual([
    'handed-on',
    'named-one',
  ])
})

test('schemas, short values and the argument after a whole flag are no secrets', () => {
  const server = { input: { key: 'a schema' }, token: 'short', args: ['--auth=no', '/srv/files'] }
  expect(secretsOf(server)).toEqual([])
})
