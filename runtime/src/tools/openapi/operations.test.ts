import { readdirSync, readFileSync } from 'node:fs'
import { OpenApiConfig, ToolName } from '@turnkeep/contracts'
import { describe, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { compileSchema } from '../../json-schema/compile.ts'
import { fillRequest } from '../http/request.ts'
import { namespaceOf } from '../mcp/names.ts'
import { readSettingsOf } from './load.ts'
import { readOpenApi } from './operations.ts'

const EXAMPLES = 'node_modules/@readme/oas-examples'

function read(document, config = {}) {
  const bytes = Buffer.isBuffer(document)
    ? document
    : Buffer.from(typeof document === 'string' ? document : JSON.stringify(document))
  const entry = OpenApiConfig.parse({ spec: 'api.json', baseUrl: 'https://api.example/v1/', ...config })
  return readOpenApi({ bytes, settings: readSettingsOf(entry, namespaceOf('api', ['api'])) })
}
const withPaths = (paths: object, rest = {}) => ({ openapi: '3.0.3', paths, ...rest })
const only = (operation: object, rest = {}, path = '/things') =>
  read(withPaths({ [path]: { post: operation } }, rest)).operations[0]
const withBody = (schema: object, type = 'application/json', more = {}) => ({
  requestBody: { content: { [type]: { schema, ...more } } },
})
const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` })
const namesOf = ({ operations }) => operations.map(({ name }) => name)

describe('the example documents', () => {
  const files = ['2.0', '3.0', '3.1'].flatMap((version) =>
    readdirSync(`${EXAMPLES}/${version}/json`)
      .filter((name) => name.endsWith('.json'))
      .map((name) => `${version}/json/${name}`),
  )
  test('are all here', () => expect(files.length).toBeGreaterThanOrEqual(60))

  test.for(files.filter((file) => !file.endsWith('/webhooks.json')))(
    '%s gives a tool for each operation',
    (file) => {
      const bytes = readFileSync(`${EXAMPLES}/${file}`)
      const { paths } = JSON.parse(String(bytes))
      const count = Object.values(paths)
        .flatMap((item) =>
          Object.keys(item.$ref ? paths[decodeURIComponent(item.$ref.slice(8)).replaceAll('~1', '/')] : item),
        )
        .filter((key) => /^(get|head|post|put|patch|delete|options)$/.test(key)).length
      const result = read(bytes)
      expect(result).toMatchObject({ problems: [] })
      expect(new Set(namesOf(result)).size).toBe(count)
      for (const { name, input } of result.operations) {
        ToolName.parse(name)
        compileSchema(input, true)
        for (const key of Object.keys(input.properties)) expect(key).toMatch(/^[\w.-]{1,64}$/)
      }
    },
  )

  test.for(['2.0', '3.0', '3.1'])('the pet store of %s reads the same as YAML, and as UTF-16', (version) => {
    const json = readFileSync(`${EXAMPLES}/${version}/json/petstore.json`, 'utf8')
    const yaml = stringify(JSON.parse(json)).replaceAll('\n', '\r\n')
    expect(namesOf(read(json))).toContain('api_getPetById')
    for (const form of [yaml, `\ufeff${json}`, Buffer.from(`\ufeff${yaml}`, 'utf16le')])
      expect(read(form)).toEqual(read(json))
  })
})

test.for([
  ['', 'It is empty.'],
  ['{\n"openapi": "3.0.0"\n"paths": {}}', /not valid JSON.*line 3/],
  ['openapi: 3.0.0\npaths:\n\t/a: 1', /not valid YAML.*line 3/],
  ['<!doctype html>', 'a web page'],
  [Buffer.from('info: Zürich', 'latin1'), 'not text in UTF-8'],
  ['[1]', 'no OpenAPI document'],
  [{ swagger: '1.2' }, 'version "1.2"'],
  [{ openapi: '3.1.0', webhooks: {} }, 'no operations'],
  [withPaths({ '/a': { $ref: 'paths/a.yaml' } }), 'leads to another file'],
  [withPaths({ '/a': { $ref: '#/paths/~1a' } }), 'leads nowhere'],
  [withPaths({ '/a': { get: { parameters: [{ name: 'q', in: 'Query' }] } } }), 'unknown "in", "Query"'],
  [
    withPaths({ '/a': { get: { parameters: [{ name: 'q', in: 'query', style: 'csv' }] } } }),
    'no parameter style',
  ],
  [withPaths({ '/../admin': { get: {} } }), 'out of the base URL'],
])('a bad document gets a sentence: %j', ([document, sentence]) => expect(read(document)).toMatch(sentence))

test('an operation that cannot be read is named, and the others stay', () => {
  const result = read(
    withPaths({
      '/a': { get: { parameters: [{ $ref: 'common.yaml#/id' }] }, put: withBody({ $ref: 'pet.yaml' }) },
    }),
  )
  expect(result.problems).toEqual([expect.stringMatching(/"GET \/a" is left out.*another file/)])
  expect(result.operations).toMatchObject([{ name: 'api_put_a', unchecked: ['body: $ref "pet.yaml"'] }])
})

test('missing, clashing and unusual ids give names that depend on neither order nor filter', () => {
  const paths = {
    '/pets/{id}': {
      get: { tags: ['Pets'] },
      put: { operationId: 'save' },
      delete: { operationId: 'pets/remove', tags: ['pets'] },
    },
    '/pets/id': { get: {} },
    '/toys': { get: { operationId: 'x'.repeat(80) }, put: { operationId: 'save' }, post: {} },
  }
  const names = namesOf(read(withPaths(paths)))
  expect(names).toEqual(
    expect.arrayContaining(['api_save_put_pets_id', 'api_save_put_toys', 'api_pets_remove', 'api_post_toys']),
  )
  expect(new Set(names.map((name) => ToolName.parse(name))).size).toBe(7)
  expect(namesOf(read(withPaths(Object.fromEntries(Object.entries(paths).reverse())))).sort()).toEqual(
    [...names].sort(),
  )
  const filtered = read(withPaths(paths), {
    include: { tags: 'pets', operations: '*_toys' },
    exclude: { operations: 'pets/*', tags: 'amdin' },
  })
  expect(namesOf(filtered)).toEqual([names[0], 'api_save_put_toys', 'api_post_toys'])
  expect(filtered.problems).toEqual(['exclude.tags: No operation has the tag "amdin".'])
})

test('a circular body is checked at every depth, needs no read-only field, and gets no default', () => {
  const schemas = {
    Id: { type: 'integer', readOnly: true },
    Base: { required: ['id', 'name'] },
    Node: {
      allOf: [
        ref('Base'),
        {
          properties: {
            id: ref('Id'),
            name: { type: 'string' },
            isPublic: { type: 'boolean', default: true },
            next: ref('Node'),
          },
        },
      ],
    },
  }
  const { input } = only(withBody(ref('Node')), { components: { schemas } })
  const [fits, given] = [compileSchema(input, true), { body: { name: 'a', next: { name: 'b' } } }]
  expect([fits(given), given]).toEqual([true, { body: { name: 'a', next: { name: 'b' } } }])
  expect([fits({ body: { name: 'a', next: { next: {}, name: 'b' } } }), fits({ bdoy: {} })]).toEqual([
    false,
    false,
  ])
  expect(JSON.stringify(input)).toContain('(default: true)')
  expect(JSON.stringify(input)).not.toContain('"id"')
})

test('a body from which thousands of schemas can be reached is cut, and says so', () => {
  const schemas = Object.fromEntries(
    Array.from({ length: 3000 }, (_, n) => [
      `S${n}`,
      { properties: { a: ref(`S${(2 * n + 1) % 3000}`), b: ref(`S${(2 * n + 2) % 3000}`) } },
    ]),
  )
  const { input, unchecked } = only(withBody(ref('S0')), { components: { schemas } })
  expect(JSON.stringify(input).length).toBeLessThan(60_000)
  expect(unchecked.length).toBeGreaterThan(0)
})

const [list, object] = [['a b', 'c,d'], { R: 1, 'G&': 2 }]
test.for([
  ['path', 'simple', false, list, '/a%20b,c%2Cd'],
  ['path', 'simple', true, object, '/R=1,G%26=2'],
  ['path', 'label', true, list, '/.a%20b.c%2Cd'],
  ['path', 'matrix', false, object, '/;p=R,1,G%26,2'],
  ['path', 'matrix', true, list, '/;p=a%20b;p=c%2Cd'],
  ['query', undefined, undefined, list, '/?p=a%20b&p=c%2Cd'],
  ['query', 'form', false, list, '/?p=a%20b,c%2Cd'],
  ['query', 'form', true, object, '/?R=1&G%26=2'],
  ['query', 'pipeDelimited', undefined, list, '/?p=a%20b|c%2Cd'],
  ['query', 'spaceDelimited', false, [1, 2], '/?p=1%202'],
  ['query', 'deepObject', true, { a: { b: [1] } }, '/?p%5Ba%5D%5Bb%5D%5B0%5D=1'],
])('a %s parameter of the style %s, explode %s: %j', ([place, style, explode, p, expected]) => {
  const { template } = only(
    { parameters: [{ name: 'p', in: place, style, explode }] },
    {},
    place === 'path' ? '/{p}' : '/',
  )
  expect(fillRequest(template, { p }).url.href).toBe(`https://api.example/v1${expected}`)
})

test('parameters whose names clash or would be refused by a provider get others, and are sent under their own', () => {
  const parameters = ['id', 'body', 'page[size]', 'page_size', '$top'].map((name) => ({ name, in: 'query' }))
  const { template, input } = only({ parameters, ...withBody({}) }, {}, '/{id}')
  const names = ['id', 'query_id', 'query_body', 'query_page_size', 'page_size', 'top', 'body']
  expect(Object.keys(input.properties)).toEqual(names)
  const { url } = fillRequest(template, Object.fromEntries(names.map((name, index) => [name, index])))
  expect(url.href).toBe('https://api.example/v1/0?id=1&body=2&page%5Bsize%5D=3&page_size=4&%24top=5')
})

test('forms and multipart forms are written as a server reads them', async () => {
  const properties = {
    tags: { type: 'array' },
    meta: { type: 'object' },
    note: { type: 'string', format: 'binary' },
  }
  const body = { tags: ['a&b', 'é'], meta: { k: 1 }, note: 'one\ntwo' }
  const written = (type: string, more = {}) =>
    fillRequest(only(withBody({ properties }, type, more)).template, { body }).body
  expect(
    written('application/x-www-form-urlencoded', { encoding: { meta: { style: 'deepObject' } } }).text,
  ).toBe('tags=a%26b&tags=%C3%A9&meta%5Bk%5D=1&note=one%0Atwo')
  const { text, contentType } = written('multipart/form-data')
  const form = await new Response(text, { headers: { 'content-type': contentType } }).formData()
  expect([form.getAll('tags'), form.get('meta'), await form.get('note').text()]).toEqual([
    body.tags,
    '{"k":1}',
    body.note,
  ])
})

test('OpenAPI 2 has its own servers, lists and forms', () => {
  const ids = { name: 'ids', type: 'array', items: { type: 'integer' } }
  const parameters = [
    { ...ids, in: 'query' },
    { ...ids, in: 'formData', collectionFormat: 'multi', required: true },
  ]
  const document = {
    swagger: '2.0',
    host: 'old.example',
    basePath: '/v2',
    paths: { '/a': { post: { parameters } } },
  }
  const [{ template, input }] = read(document, { baseUrl: undefined }).operations
  const { url, body } = fillRequest(template, { ids: [1, 2], body: { ids: [3, 4] } })
  expect([url.href, body.text, input.required]).toEqual([
    'https://old.example/v2/a?ids=1,2',
    'ids=3&ids=4',
    ['body'],
  ])
})

test('a document from a URL sends requests only to its own origin', () => {
  const at = (url: string) =>
    read(withPaths({ '/a': { get: {} } }, { servers: [{ url, variables: { v: { default: 'v3' } } }] }), {
      spec: 'https://docs.example/api.json',
      baseUrl: undefined,
    })
  expect(at('/{v}').operations[0].template.base).toBe('https://docs.example/v3')
  expect(at('https://other.example')).toContain('another origin')
})
