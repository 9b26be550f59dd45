/** One call of a tool that needs a credential: the credential is fetched before each start, and renewed if refused. */
import { isToolRefusal } from '@turnkeep/contracts'
import type { Credential, CredentialLink, CredentialRequest } from './credentials.ts'
import type { Try } from './execution.ts'

export class ConnectedCall {
  /** Each token that the call has had. A result may repeat any of them. */
  readonly tokens: string[] = []
  /** Those that the service has asked for. */
  scopes: string[] | undefined
  #credential: Credential | undefined
  #refusals = 0
  #isRefused = false
  readonly #link: CredentialLink
  readonly #request: CredentialRequest

  constructor(link: CredentialLink, request: CredentialRequest) {
    this.#link = link
    this.#request = request
  }

  get token(): string | undefined {
    return this.#credential?.token
  }

  /** Gives the try's ending if the credential could not be had now. Without one, admission makes the call wait. */
  async fetch(): Promise<Try | undefined> {
    const refused = this.#isRefused && this.#credential
    try {
      this.#credential = refused
        ? await this.#link.renew(this.#request, refused, this.#refusals > 1)
        : await this.#link.find(this.#request)
    } catch (error) {
      if (!isToolRefusal(error)) throw error
      return { kind: 'refused', reason: error.message, retryable: error.retryable }
    }
    this.#isRefused = false
    if (this.#credential) this.tokens.push(this.#credential.token)
    return undefined
  }

  /** Whether the call should start again: with a renewed credential, or after someone has connected anew. */
  takeRefusal(scopes: string[] | undefined): boolean {
    if (!scopes) {
      this.#isRefused = true
      return ++this.#refusals <= 2
    }
    const isFirst = !this.scopes
    this.scopes = scopes
    return isFirst
  }
}
