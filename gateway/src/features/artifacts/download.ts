/**
 * Serves an artifact's bytes with headers that stop a browser from running them as a page, whatever their media type.
 */
import { API_PREFIX, operations } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { permitRequest } from '../../core/api/handler.ts'
import type { AuthenticatedRoute, HttpRoute } from '../../core/api/route.ts'
import { authenticated } from '../../core/api/route.ts'
import { openArtifact } from './handlers.ts'

/** Media types that cannot carry a script. Any other is served as `application/octet-stream`. */
const SAFE_MEDIA_TYPES = /^(image\/(png|jpeg|gif|webp)|text\/plain|application\/json)$/

/** RFC 8187 leaves fewer characters unescaped than `encodeURIComponent` does. */
const encodeFileName = (name: string): string =>
  encodeURIComponent(name.replace(/[/\\]/g, '_')).replace(
    /['()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16)}`,
  )

const download: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
  const operation = operations['artifacts.get']
  yield* permitRequest(caller, operation.roles)
  const { name, mediaType, data } = yield* openArtifact(caller, exchange.req.param('id') ?? '')
  const headers = {
    'content-type': SAFE_MEDIA_TYPES.test(mediaType) ? mediaType : 'application/octet-stream',
    'content-disposition': `attachment; filename*=UTF-8''${encodeFileName(name)}`,
    'content-security-policy': "sandbox; default-src 'none'",
    'cross-origin-resource-policy': 'same-origin',
  }
  return new Response(new Uint8Array(data), { headers })
})

export const downloadRoute: HttpRoute = {
  method: 'GET',
  path: `${API_PREFIX}/artifacts/:id/content`,
  handle: authenticated(download),
  isPublic: true,
}
