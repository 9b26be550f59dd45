/** Verifies the Events API's requests, and remembers why the last one failed, for the surface's health. */
import { createHmac, timingSafeEqual } from 'node:crypto'
import { slackCredentials } from '@turnkeep/contracts'

const MAX_CLOCK_SKEW_SECONDS = 300
const SIGNATURE = /^v0=[\da-f]{64}$/

const CAUSES = {
  wrong: `The last request had a signature that does not fit. If it was Slack’s, set signingSecret to ${slackCredentials.signingSecret}.`,
  stale: 'The last request was signed over five minutes from this machine’s time. Check its clock.',
}

export interface SignatureProblem {
  detail: string
  /**
   * Anyone can send a wrongly signed request, so the problem is grave only until a valid request has proved the
   * secret.
   */
  isGrave: boolean
}

export class Signatures {
  /** `isMended` is true when a grave problem has gone. Messages may have been refused while it lasted. */
  onChange: ((isMended: boolean) => void) | undefined
  readonly #secret: string
  #isProven = false
  #cause: keyof typeof CAUSES | undefined

  constructor(secret: string) {
    this.#secret = secret
  }

  get problem(): SignatureProblem | undefined {
    return this.#cause && { detail: CAUSES[this.#cause], isGrave: !this.#isProven }
  }

  verify(headers: Headers, body: Buffer): boolean {
    const given = headers.get('x-slack-signature') ?? ''
    // A signature that does not even look like Slack's says nothing about the secret.
    if (!SIGNATURE.test(given)) return false
    const timestamp = headers.get('x-slack-request-timestamp') ?? ''
    const expected = createHmac('sha256', this.#secret).update(`v0:${timestamp}:`).update(body).digest('hex')
    const matches = timingSafeEqual(Buffer.from(given), Buffer.from(`v0=${expected}`))
    const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_CLOCK_SKEW_SECONDS
    const cause = matches ? (isFresh ? undefined : 'stale') : 'wrong'
    const isMended = cause === undefined && this.problem?.isGrave === true
    this.#isProven ||= cause === undefined
    if (cause !== this.#cause) {
      this.#cause = cause
      this.onChange?.(isMended)
    }
    return cause === undefined
  }
}
