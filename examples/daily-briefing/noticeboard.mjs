/** A surface that writes each post to a file, in a folder named for its address. */
import { access, mkdir, rename, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'

const fileOf = ({ address = 'all', key }) =>
  join('notices', ...[address, key].map((part) => part.replace(/[^\w-]/g, '_'))).concat('.md')

export default () => ({
  async send(post) {
    const file = fileOf(post)
    await mkdir(dirname(file), { recursive: true })
    await writeFile(`${file}.part`, `${post.text}\n`)
    await rename(`${file}.part`, file)
    return { id: file }
  },
  find: (post) =>
    access(fileOf(post)).then(
      () => ({ id: fileOf(post) }),
      () => undefined,
    ),
})
