/** Verifies the Events API's requests, and keeps what their refusals say about the set-up. */
import { createHmac, timingSafeEqual } from 'node:crypto'
import { slackCredentials } from '@turnkeep/contracts'

const TOLERANCE_S = 300
const SIGNATURE = /^v0=[\da-f]{64}$/

const CAUSES = {
  wrong: `The last request had a signature that does not fit. If it was Slack’s, set signingSecret to ${slackCredentials.signingSecret}.`,
  stale: 'The last request was signed over five minutes from this machine’s time. Check its clock.',
}

export interface Doubt {
  detail: string
  /** Anyone can send a wrongly signed request, so it is grave only until one has proved the secret right. */
  isGrave: boolean
}

export class Signatures {
  /** `isMended` when a grave doubt has gone, and messages may have been refused meanwhile. */
  onChange: ((isMended: boolean) => void) | undefined
  readonly #secret: string
  #isProven = false
  #cause: keyof typeof CAUSES | undefined

  constructor(secret: string) {
    this.#secret = secret
  }

  get doubt(): Doubt | undefined {
    return this.#cause && { detail: CAUSES[this.#cause], isGrave: !this.#isProven }
  }

  verify(headers: Headers, body: Buffer): boolean {
    const given = headers.get('x-slack-signature') ?? ''
    // What does not even look like Slack's says nothing about the secret.
    if (!SIGNATURE.test(given)) return false
    const timestamp = headers.get('x-slack-request-timestamp') ?? ''
    const digest = createHmac('sha256', this.#secret).update(`v0:${timestamp}:`).update(body).digest('hex')
    const fits = timingSafeEqual(Buffer.from(given), Buffer.from(`v0=${digest}`))
    const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_S
    const cause = fits ? (isFresh ? undefined : 'stale') : 'wrong'
    const isMended = cause === undefined && this.doubt?.isGrave === true
    this.#isProven ||= cause === undefined
    if (cause !== this.#cause) {
      this.#cause = cause
      this.onChange?.(isMended)
    }
    return cause === undefined
  }
}
