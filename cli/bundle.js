// Bundles the workspaces into the root's dist/. Other packages stay outside as the root's dependencies, except
// `BUNDLED`.
import { execFileSync } from 'node:child_process'
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { emitDeclarations } from '../scripts/declarations.js'
import { licencesOf } from '../scripts/licences.js'

const root = fileURLToPath(new URL('..', import.meta.url))
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, 'utf8'))

/** Each of these is hundreds of small files, which take Node longer to find and load than all the rest of a start. */
const BUNDLED = ['effect', 'kysely', 'pg-boss', 'prom-client', 'rate-limiter-flexible', 'yaml']

const keepPackagesOutside = {
  name: 'keep-packages-outside',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./#]/ }, ({ path, kind, importer }) => {
      if (kind === 'entry-point' || path.startsWith('@turnkeep/')) return undefined
      const name = path.match(/^(@[^/]+\/)?[^/]+/)[0]
      if (isBuiltin(path) || name in dependencies) return { external: true }
      if (BUNDLED.includes(name) || importer.includes('node_modules')) return undefined
      return { errors: [{ text: `"${name}" must be among the root package's dependencies` }] }
    })
  },
}

const shared = {
  absWorkingDir: root,
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  plugins: [keepPackagesOutside],
  logLevel: 'warning',
}

rmSync(`${root}dist`, { recursive: true, force: true })
cpSync(`${root}surfaces/web/dist`, `${root}dist/console`, { recursive: true })
const [server] = await Promise.all([
  build({
    ...shared,
    entryPoints: {
      turnkeep: './cli/src/main.ts',
      index: './cli/src/index.ts',
      'embedded-worker': './db/src/embedded/worker.ts',
      'pool-thread': './runtime/src/pool/thread.ts',
    },
    // Each command, and each vendor's SDK, loads only when it is used.
    splitting: true,
    platform: 'node',
    target: 'node20.19',
    // The bundled CommonJS packages need `require`.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
    metafile: true,
  }),
  // The client imports nothing, so that a page can load it with no bundler.
  build({
    ...shared,
    entryPoints: { client: './surfaces/client/src/index.ts' },
    plugins: [],
    platform: 'browser',
    minify: true,
    keepNames: true,
    target: 'es2023',
  }),
  emitDeclarations(root),
])
writeFileSync(`${root}dist/licenses.txt`, licencesOf(root, Object.keys(server.metafile.inputs)))
const schema = execFileSync(process.execPath, [`${root}dist/turnkeep.js`, 'schema'])
writeFileSync(`${root}dist/turnkeep.schema.json`, schema)
