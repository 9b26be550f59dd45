/** A whole two-way surface. A file in `inbox/USER/` is a DM from that user, and the reply is a file in `outbox/USER/`. */
import { existsSync } from 'node:fs'
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { OpenSurface, Post } from 'turnkeep'

const safe = (name: string) => name.replace(/[^\w-]/g, '_')
const fileOf = ({ address = 'all', key }: Post) => join('outbox', safe(address), `${safe(key)}.md`)

const open: OpenSurface = ({ receive, report }) => ({
  async listen(signal) {
    await mkdir('inbox', { recursive: true })
    report('ok')
    while (true) {
      const paths = await readdir('inbox', { recursive: true })
      for (const path of paths.filter((each) => each.endsWith('.txt')).sort()) {
        const user = dirname(path)
        const text = await readFile(join('inbox', path), 'utf8')
        const from = { channel: user, isDirect: true, sender: { id: user } }
        await receive({ ...from, id: basename(path), text, mentionsAgent: true, at: new Date() })
        // Only now is it safe to forget. After a crash just before this line, the gateway drops the repeat.
        await rm(join('inbox', path))
      }
      await sleep(200, undefined, { signal })
    }
  },

  async send(post) {
    const file = fileOf(post)
    await mkdir(dirname(file), { recursive: true })
    await writeFile(`${file}.part`, `${post.text}\n`)
    await rename(`${file}.part`, file)
    return { id: file }
  },

  find: async (post) => (existsSync(fileOf(post)) ? { id: fileOf(post) } : undefined),
})
export default open
