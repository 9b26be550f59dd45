/** Reads the board, and stands in for the model in tasks. */
import type { Api } from '../rig/api.ts'
import type { ModelServer } from '../rig/model-server.ts'
import { until } from '../rig/until.ts'

type ModelCall = ModelServer['calls'][number]

export const task = (key: string, more: object = {}) => ({ key, title: key, agent: 'helper', ...more })

export const read = (api: Api, { id }: { id: string }) => api.ok('GET', `/work/${id}`)

export const statuses = (item: { tasks: { key: string; status: string }[] }) =>
  Object.fromEntries(item.tasks.map(({ key, status }) => [key, status]))

export const reaches = (api: Api, item: { id: string }, status: string) =>
  until(`the item is ${status}`, async () => {
    const now = await read(api, item)
    return now.status === status && now
  })

export async function change(api: Api, item: { id: string }, key: string, fields: object) {
  const { version } = (await read(api, item)).tasks.find((each) => each.key === key)
  return api.request('PATCH', `/work/${item.id}/tasks/${key}`, { version, ...fields })
}

export const historyOf = async (api: Api, { id }: { id: string }): Promise<string[]> =>
  (await api.ok('GET', `/work/${id}/history`)).items
    .map(({ what, task }) => `${what} ${task ?? ''}`.trim())
    .toReversed()

export const keyOf = (call: ModelCall) => /^\[Your task is (\S+) /.exec(call.unanswered[0] ?? '')?.[1]

/** Tasks whose keys start with `held` wait for the test. The function gives their calls in turn. */
export function holdTasks(model: ModelServer) {
  const held: ModelCall[] = []
  model.otherwise((call) => {
    const key = keyOf(call)
    if (key?.startsWith('held')) held.push(call)
    else call.reply(key && `output of ${key}`)
  })
  return (key: string) =>
    until(`${key} is asked`, () => {
      const index = held.findIndex((call) => keyOf(call) === key)
      return index >= 0 && held.splice(index, 1)[0]
    })
}
