import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'

/** Writes the types of what the package exports. The rooms are not published, so their names become paths. */
export async function emitDeclarations(root) {
  const args = [join(root, 'node_modules/typescript/bin/tsc'), '-p', join(root, 'tsconfig.declarations.json')]
  const [code] = await once(spawn(process.execPath, args, { stdio: 'inherit' }), 'exit')
  if (code !== 0) throw new Error('The type declarations could not be written')

  const types = join(root, 'dist/types')
  for (const name of readdirSync(types, { recursive: true })) {
    if (!name.endsWith('.d.ts')) continue
    const file = join(types, name)
    const pathTo = (room) => `'./${relative(dirname(file), join(types, room, 'src/index.js'))}'`
    const text = readFileSync(file, 'utf8')
      .replaceAll(/(['"])@turnkeep\/contracts\1/g, pathTo('contracts'))
      // For an inferred type the compiler may pick any room that exports it.
      .replaceAll(/(['"])@turnkeep\/client\1/g, pathTo('surfaces/client'))
      .replaceAll(/(['"])(\.\.?\/[^'"]+)\.ts\1/g, "'$2.js'")
    writeFileSync(file, text)
  }
}
