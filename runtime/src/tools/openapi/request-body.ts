/** Reads an operation's request body, from either version of OpenAPI, and picks one of its media types. */
import { asList, asSchema, type Schema } from '../../json-schema/references.ts'
import type { BodyTemplate, FieldEncoding } from '../http/bodies.ts'
import { asText, type Document, follow, tryToFollow } from './document.ts'
import { schemaOfParameter, styleOf } from './parameters.ts'
import { isFileSchema, partsOf, propertiesOf } from './schemas.ts'

const JSON_TYPE = 'application/json'
const FORM_TYPE = 'application/x-www-form-urlencoded'
const MULTIPART_TYPE = 'multipart/form-data'

export interface ReadBody {
  template: BodyTemplate
  /** As the document has it. */
  schema: Schema
  isRequired: boolean
}

const essenceOf = (type: string): string => type.replace(/;.*/s, '').trim().toLowerCase()
const isJson = (type: string): boolean => /^[\w.-]+\/([\w.-]+\+)?json$/.test(essenceOf(type))
/** It names one type, and can stand in a header. */
const isSendable = (type: string): boolean => /^[\w.+-]+\/[\w.+-]+( *;[\x20-\x7e]*)?$/.test(type)

/** Plain JSON if it is among them, and otherwise any JSON. */
function findJsonType(types: readonly string[]): string | undefined {
  const sendable = types.filter(isSendable)
  return sendable.find((type) => essenceOf(type) === JSON_TYPE) ?? sendable.find(isJson)
}

/** The `Accept` header: JSON where a successful answer can be that. */
export function acceptOf(document: Document, operation: Schema): string {
  const successes = Object.entries(asSchema(operation.responses)).filter(([status]) =>
    /^(2|default)/.test(status),
  )
  const types = document.isSwagger
    ? asList(operation.produces ?? document.root.produces).map(asText)
    : successes.flatMap(([, response]) => Object.keys(asSchema(tryToFollow(document, response)?.content)))
  return findJsonType(types) ?? '*/*'
}

function holdsFiles(document: Document, schema: unknown): boolean {
  return partsOf(document, schema).some(
    (part) => isFileSchema(part) || isFileSchema(tryToFollow(document, part.items) ?? {}),
  )
}

function fieldsOf(document: Document, schema: Schema, encodings: Schema): Record<string, FieldEncoding> {
  const fields = propertiesOf(document, schema).map(([name, property]) => {
    const encoding = asSchema(encodings[name])
    const contentType = asText(encoding.contentType).split(/, */).find(isSendable)
    return [name, { ...styleOf(document, encoding), contentType, isFile: holdsFiles(document, property) }]
  })
  return Object.fromEntries(fields)
}

function readContent(
  document: Document,
  content: Schema,
  description: unknown,
): Omit<ReadBody, 'isRequired'> {
  const types = Object.keys(content)
  const named = (essence: string): string | undefined => types.find((type) => essenceOf(type) === essence)
  const type = findJsonType(types) ?? named(FORM_TYPE) ?? named(MULTIPART_TYPE) ?? types[0] ?? JSON_TYPE
  const media = asSchema(content[type])
  const given = tryToFollow(document, media.schema) ?? asSchema(media.schema)
  const schema: Schema = { ...given, ...(description !== undefined && { description }) }

  const contentType = essenceOf(type)
  if (contentType === FORM_TYPE || contentType === MULTIPART_TYPE) {
    const format = contentType === FORM_TYPE ? 'form' : 'multipart'
    const fields = fieldsOf(document, schema, asSchema(media.encoding))
    if (schema.type !== 'string' || format === 'multipart')
      return { template: { format, contentType, fields }, schema: { ...schema, type: 'object' } }
  }
  const isText = schema.type === 'string' || isFileSchema(schema)
  if (isSendable(type) ? isJson(type) : !isText)
    return { template: { format: 'json', contentType: isSendable(type) ? type : JSON_TYPE }, schema }
  const sent = isSendable(type) ? type : 'application/octet-stream'
  const note = `The body as text, of the type ${sent}. ${asText(schema.description)}`
  return {
    template: { format: 'text', contentType: sent },
    schema: { ...(isText && schema), type: 'string', description: note },
  }
}

/** Writes OpenAPI 2's `body` or `formData` parameters as the request body of OpenAPI 3. */
function upgradeBody(document: Document, operation: Schema, declared: readonly Schema[]): Schema | undefined {
  const consumes = asList(operation.consumes ?? document.root.consumes).map(asText)
  const body = declared.find((each) => each.in === 'body')
  if (body)
    return {
      ...body,
      content: Object.fromEntries((consumes.length > 0 ? consumes : [JSON_TYPE]).map((type) => [type, body])),
    }
  const fields = declared.filter((each) => each.in === 'formData')
  if (fields.length === 0) return undefined
  const byName = (describe: (field: Schema) => unknown): Schema =>
    Object.fromEntries(fields.map((field) => [asText(field.name), describe(field)]))
  const required = fields.filter((field) => field.required === true).map(({ name }) => name)
  const schema = { properties: byName((field) => schemaOfParameter(document, field)), required }
  const types = consumes.map(essenceOf)
  const isMultipart =
    fields.some(({ type }) => type === 'file') ||
    (types.includes(MULTIPART_TYPE) && !types.includes(FORM_TYPE))
  return {
    required: required.length > 0,
    content: { [isMultipart ? MULTIPART_TYPE : FORM_TYPE]: { schema, encoding: byName((field) => field) } },
  }
}

export function readBody(
  document: Document,
  operation: Schema,
  declared: readonly Schema[],
): ReadBody | undefined {
  const body = operation.requestBody
    ? follow(document, operation.requestBody)
    : upgradeBody(document, operation, declared)
  return (
    body && {
      ...readContent(document, asSchema(body.content), body.description),
      isRequired: body.required === true,
    }
  )
}
