// The bundled packages' licences ask to be passed on.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The name, version and licence of each package that one of `files` belongs to. */
export function licencesOf(root, files) {
  const folders = new Set(files.flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []))
  return [...folders]
    .sort()
    .map((folder) => {
      const read = (file) => readFileSync(join(root, folder, file), 'utf8')
      const { name, version, license } = JSON.parse(read('package.json'))
      const texts = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file))
      if (texts.length === 0) throw new Error(`${name} cannot be bundled: it has no licence file`)
      return [`## ${name} ${version} (${license})`, ...texts.map(read)].join('\n\n')
    })
    .join('\n\n')
}
