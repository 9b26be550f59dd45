/** The Events API: signed requests at /surfaces/NAME/events. */
import { z } from 'zod'
import { messageOf } from './errors.ts'
import type { Inbox } from './inbox.ts'
import type { Signatures } from './signatures.ts'

const WARN_EVERY_MS = 60_000
const UNSIGNED = 'The signature is wrong or stale. Check signingSecret and the clock.'

const Challenge = z.object({ type: z.literal('url_verification'), challenge: z.string() })

const refuse = (status: number, reason: string): Response => new Response(reason, { status })

/** An event is JSON, a slash command is a form, and a button press is JSON in a form. Undefined for anything else. */
function parse({ headers }: Request, body: string): unknown {
  const isForm = headers.get('content-type')?.startsWith('application/x-www-form-urlencoded')
  const form = isForm ? Object.fromEntries(new URLSearchParams(body)) : undefined
  try {
    return form && form.payload === undefined ? form : JSON.parse(form?.payload ?? body)
  } catch {
    return undefined
  }
}

export function eventsHandler(
  inbox: Inbox,
  signatures: Signatures,
  warn: (message: string) => void,
): (request: Request) => Promise<Response> {
  let warnedAt = Number.NEGATIVE_INFINITY

  /** Anyone can send such a request, so it is logged sparingly. */
  function refuseUnsigned(): Response {
    if (performance.now() - warnedAt > WARN_EVERY_MS) {
      warnedAt = performance.now()
      warn(`A request was refused. ${UNSIGNED}`)
    }
    return refuse(401, UNSIGNED)
  }

  return async (request) => {
    if (!/\/events\/?$/.test(new URL(request.url).pathname))
      return refuse(404, 'Slack’s requests go to /events.')
    if (request.method !== 'POST') return new Response(null, { status: 405, headers: { allow: 'POST' } })
    const body = Buffer.from(await request.arrayBuffer())
    if (!signatures.verify(request.headers, body)) return refuseUnsigned()
    const payload = parse(request, body.toString())
    if (payload === undefined) return refuse(400, 'The body is not JSON.')
    const challenge = Challenge.safeParse(payload).data?.challenge
    if (challenge !== undefined) return Response.json({ challenge })
    try {
      const answer = await inbox.take(payload)
      return answer ? Response.json(answer) : new Response(null)
    } catch (error) {
      warn(`A request from Slack was not taken: ${messageOf(error)}`)
      return refuse(503, 'It could not be stored. Send it again.')
    }
  }
}
