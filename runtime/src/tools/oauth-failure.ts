import { truncate } from './presentation.ts'

const MAX_CHARS = 200

/** A step of OAuth failed. The message is a sentence for people. */
export class OAuthFailure extends Error {
  override readonly name = 'OAuthFailure'
  /** The server's `error`, such as `invalid_grant`. Without it, the server gave no verdict. */
  code: string | undefined

  static fromServer(host: string, code: string, description: unknown): OAuthFailure {
    // A description may repeat the code or token that was sent.
    const reason = typeof description === 'string' ? `: ${description.replace(/[\w.~+/=-]{24,}/g, '…')}` : ''
    const failure = new OAuthFailure(
      `The authorisation server ${host} refused (${truncate(code + reason, MAX_CHARS)}).`,
    )
    failure.code = code
    return failure
  }
}
