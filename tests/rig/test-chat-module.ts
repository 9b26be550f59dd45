/** A surface with every ability, which hands each call to the platform in test-chat.ts. */
import { setTimeout as sleep } from 'node:timers/promises'
import { type OpenSurface, SurfaceRefusal } from 'turnkeep'

const open: OpenSurface = (context) => {
  const url = String(context.options.url)

  async function call(method: string, args: object, signal: AbortSignal) {
    const response = await fetch(`${url}/${method}`, { method: 'POST', body: JSON.stringify(args), signal })
    const { result, reason, retryAfterMs } = await response.json()
    if (response.status >= 500) throw new Error(reason)
    if (!response.ok) throw new SurfaceRefusal(reason, { retryAfterMs })
    return result
  }

  const revive = (message) => ({
    ...message,
    at: new Date(message.at),
    files: message.files?.map((file) => ({
      ...file,
      fetch: (signal) => fetch(`${url}/file`, { method: 'POST', body: JSON.stringify(file), signal }),
    })),
  })

  return {
    takesFiles: true,
    split: (text) => text.split('\n---\n'),
    send: (post, signal) =>
      call(
        'send',
        {
          post: {
            ...post,
            file: post.file && { ...post.file, data: Buffer.from(post.file.data).toString() },
          },
        },
        signal,
      ),
    find: (post, signal) => call('find', { post }, signal),
    edit: (id, post, signal) => call('edit', { id, post }, signal),
    remove: (id, _post, signal) => call('remove', { id }, signal),
    showWork: (id, _address, isWorking, signal) => call('showWork', { id, isWorking }, signal),
    history: async (query, signal) => (await call('history', query, signal)).map(revive),
    lookUp: (user, _groups, signal) => call('lookUp', { user }, signal),
    members: (group, signal) => call('members', { group }, signal),
    async listen(signal) {
      await call('listen', {}, signal)
      context.report('ok')
      await sleep(2 ** 31 - 1, undefined, { signal })
    },
    async handle(request) {
      const { message, command, press, catchUp } = await request.json()
      if (message) await context.receive(revive(message))
      if (catchUp) context.catchUp()
      const answer = command ? await context.command(command) : press && (await context.decide(press))
      return Response.json({ answer })
    },
  }
}
export default open
