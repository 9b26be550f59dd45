/** Tools that take pasted tokens, for a whole test file. A person's token is `pasted-by-ana` or `pasted-by-ben`. */
import { afterAll } from 'vitest'
import { startOAuthService } from '../rig/oauth-service.ts'

export const PUBLIC_URL = 'https://agents.example.com'
export const LINK = /\/connect\/tkc_[\w-]{43}/

export async function useTokenTools() {
  const service = await startOAuthService()
  afterAll(service.close)
  for (const account of ['ana', 'ben', 'team'])
    service.accessTokens.set(`pasted-by-${account}`, { account, scope: '' })
  const tool = (auth: object) => ({ type: 'http', url: `${service.url}/hr`, auth })
  const tools = {
    hr: tool({ type: 'token', help: 'See your profile.' }),
    crm: tool({ type: 'token' }),
    wiki: tool({ type: 'token', identity: 'shared' }),
    notes: tool({ type: 'oauth', issuer: service.url }),
  }
  const allow = [...Object.keys(tools), 'delegate', 'schedule_create']
  return { tools, agents: { helper: { tools: { allow } } } }
}

/** Pastes a token on the page of the link in `text`, and gives the answer's status. */
export async function pasteAt({ url }: { url: string }, text: string, secret = 'pasted-by-ana') {
  const response = await fetch(url + LINK.exec(text)[0], {
    method: 'POST',
    body: new URLSearchParams({ secret }),
  })
  return response.status
}
