/** What a chat's messages became in Turnkeep. */
import type { Api } from './api.ts'
import type { ModelServer } from './model-server.ts'
import { until } from './until.ts'

export function openableGate() {
  let open = () => {}
  const gate = new Promise<void>((resolve) => {
    open = resolve
  })
  return { gate, open }
}

/** The conversation at a surface's address, such as `C1/1700000000.000100`. */
export const conversationAt = (api: Api, address: string) =>
  until(`${address} has a conversation`, async () =>
    (await api.ok('GET', '/conversations?limit=200')).items.find(({ thread }) => thread === address),
  )

export async function eventsAt(api: Api, address: string, type: RegExp) {
  const { id } = await conversationAt(api, address)
  return (await api.ok('GET', `/conversations/${id}/events`)).items.filter((event) => type.test(event.type))
}

export const untilEvents = (api: Api, address: string, type: RegExp, count: number) =>
  until(
    `${address} has ${count} of ${type}`,
    async () => (await eventsAt(api, address, type)).length >= count,
  )

/** The user's message in which the model was first given this text. */
export const inputWith = (model: ModelServer, text: string): Promise<string> =>
  until(`the model is given "${text}"`, () =>
    model.calls.flatMap(({ unanswered }) => unanswered).find((input) => input.includes?.(text)),
  )

/** The bytes of each file that a prompt's text names, as text. */
export async function filesIn(api: Api, input: string) {
  const files: Record<string, string> = {}
  for (const [, id, name] of input.matchAll(/\[Artifact ([\w-]+): "(.*?)"/g))
    files[name] = atob((await api.ok('GET', `/artifacts/${id}`)).data)
  return files
}
