import { z } from 'zod'
import { Problem } from '../errors.ts'
import { API_PREFIX, type Operation, pathKeys } from './operation.ts'
import { operations } from './operations.ts'

type JsonSchema = z.core.JSONSchema.BaseSchema

/** The JSON Schema of what a caller may pass to an operation. */
export function inputSchema(operation: Operation): JsonSchema {
  return z.toJSONSchema(operation.input, { io: 'input' })
}

/** Builds the OpenAPI 3.1 document of the table of operations. */
export function openApiDocument(version: string): object {
  const schemas: Record<string, unknown> = {}

  /** Moves a schema's own definitions to the document's components, where its references can find them. */
  function hoist(owner: string, { $schema: _, $defs = {}, ...schema }: JsonSchema): JsonSchema {
    const rename = (part: unknown): JsonSchema =>
      JSON.parse(JSON.stringify(part).replaceAll('#/$defs/', `#/components/schemas/${owner}.`))
    for (const [name, definition] of Object.entries($defs)) schemas[`${owner}.${name}`] = rename(definition)
    return rename(schema)
  }

  function describe(name: string, operation: Operation): object {
    const { properties = {}, required = [], ...object } = hoist(`${name}.input`, inputSchema(operation))
    const inPath = pathKeys(operation)
    const inBody = (key: string): boolean => operation.method !== 'GET' && !inPath.includes(key)
    const fields = Object.entries(properties)
    const body = fields.filter(([key]) => inBody(key))
    const bodySchema = { ...object, properties: Object.fromEntries(body), required: required.filter(inBody) }
    return {
      operationId: name,
      summary: operation.summary,
      description: `Roles: ${operation.roles.join(', ')}.`,
      parameters: fields
        .filter(([key]) => !inBody(key))
        .map(([key, schema]) => ({
          name: key,
          in: inPath.includes(key) ? 'path' : 'query',
          required: required.includes(key),
          schema,
        })),
      ...(body.length > 0 && {
        requestBody: {
          required: bodySchema.required.length > 0,
          content: { 'application/json': { schema: bodySchema } },
        },
      }),
      responses: {
        [operation.status ?? 200]: {
          description: 'Done.',
          content: {
            'application/json': { schema: hoist(`${name}.output`, z.toJSONSchema(operation.output)) },
            ...(name === 'conversations.events' && { 'text/event-stream': { schema: { type: 'string' } } }),
          },
        },
        default: {
          description: 'Refused or failed.',
          content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
        },
      },
    }
  }

  const paths: Record<string, object> = {}
  for (const [name, operation] of Object.entries(operations)) {
    const path = API_PREFIX + operation.path
    paths[path] = { ...paths[path], [operation.method.toLowerCase()]: describe(name, operation) }
  }
  schemas.Problem = hoist('Problem', z.toJSONSchema(Problem))
  return {
    openapi: '3.1.0',
    info: { title: 'Turnkeep', version },
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  }
}
