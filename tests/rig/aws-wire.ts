/** AWS's event stream and Signature Version 4, written from their specifications and with none of the SDK's code. */
import { createHash, createHmac } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { crc32 } from 'node:zlib'

const STRING_VALUE = 7

function uint(bytes: number, value: number) {
  const buffer = Buffer.alloc(bytes)
  buffer.writeUIntBE(value, 0, bytes)
  return buffer
}

const withChecksum = (...parts: Buffer[]) => Buffer.concat([...parts, uint(4, crc32(Buffer.concat(parts)))])

export const preludeOf = (totalBytes: number, headerBytes: number) =>
  withChecksum(uint(4, totalBytes), uint(4, headerBytes))

export function frameOf(fields: Record<string, string>, text: string) {
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([name, value]) => [
      uint(1, name.length),
      Buffer.from(name),
      uint(1, STRING_VALUE),
      uint(2, value.length),
      Buffer.from(value),
    ]),
  )
  const payload = Buffer.from(text)
  return withChecksum(preludeOf(headers.length + payload.length + 16, headers.length), headers, payload)
}

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex')
const hmac = (key: string | Buffer, text: string) => createHmac('sha256', key).update(text).digest()
const percentEncode = (text: string) =>
  text.replace(/[^\w.~/-]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`)

export interface AwsKey {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
}

/** Why AWS would refuse the request's signature. Like AWS, it quotes the signed headers when the signature is wrong. */
export function signatureFault(
  { method, url, headers }: IncomingMessage,
  body: string,
  keys: AwsKey[],
  scope: string,
) {
  const [, id, givenScope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(
      headers.authorization,
    ) ?? []
  const key = keys.find(({ accessKeyId }) => accessKeyId === id)
  if (!key || key.sessionToken !== headers['x-amz-security-token'])
    return 'The security token included in the request is invalid.'
  const time = String(headers['x-amz-date'])
  if (givenScope !== `${time.slice(0, 8)}/${scope}/aws4_request`)
    return 'Credential should be scoped to a valid region.'
  const signed = names.split(';')
  if (!signed.includes('host')) return 'Host must be a signed header.'
  const lines = signed.map((name) => `${name}:${headers[name]}\n`).join('')
  const canonical = [method, percentEncode(url), '', lines, names, sha256(body)].join('\n')
  const signingKey = givenScope.split('/').reduce(hmac, `AWS4${key.secretAccessKey}`)
  const expected = hmac(signingKey, ['AWS4-HMAC-SHA256', time, givenScope, sha256(canonical)].join('\n'))
  if (signature === expected.toString('hex')) return undefined
  return `The request signature we calculated does not match. The Canonical String should have been '${canonical}'`
}
