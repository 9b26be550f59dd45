import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'

const ENTRIES = ['cli/src/index.d.ts', 'surfaces/client/src/index.d.ts']

/** Writes the types of what the package exports. The rooms are not published, so their names become paths. */
export async function emitDeclarations(root) {
  const args = [join(root, 'node_modules/typescript/bin/tsc'), '-p', join(root, 'tsconfig.declarations.json')]
  const [code] = await once(spawn(process.execPath, args, { stdio: 'inherit' }), 'exit')
  if (code !== 0) throw new Error('The type declarations could not be written')

  // The compiler also writes those of the server, which the entries load but do not show.
  const [all, types] = [join(root, 'dist/all-types'), join(root, 'dist/types')]
  const reached = new Set(ENTRIES)
  for (const name of reached) {
    const pathTo = (room) => `'./${relative(dirname(name), join(room, 'src/index.js'))}'`
    const text = readFileSync(join(all, name), 'utf8')
      .replaceAll(/(['"])@turnkeep\/contracts\1/g, pathTo('contracts'))
      // For an inferred type the compiler may pick any room that exports it.
      .replaceAll(/(['"])@turnkeep\/client\1/g, pathTo('surfaces/client'))
      .replaceAll(/(['"])(\.\.?\/[^'"]+)\.ts\1/g, "'$2.js'")
    for (const [, path] of text.matchAll(/'(\.\.?\/[^']+)\.js'/g))
      reached.add(join(dirname(name), `${path}.d.ts`))
    mkdirSync(dirname(join(types, name)), { recursive: true })
    writeFileSync(join(types, name), text)
  }
  rmSync(all, { recursive: true })
}
