// Bundles the rooms into the root's dist/. Other packages stay outside, as the root's dependencies.
import { readFileSync, rmSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const root = fileURLToPath(new URL('..', import.meta.url))
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, 'utf8'))

const keepPackagesOutside = {
  name: 'keep-packages-outside',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./#]/ }, ({ path, kind }) => {
      if (kind === 'entry-point' || path.startsWith('@turnkeep/')) return undefined
      const name = path.match(/^(@[^/]+\/)?[^/]+/)[0]
      if (isBuiltin(path) || name in dependencies) return { external: true }
      return { errors: [{ text: `"${name}" must be among the root package's dependencies` }] }
    })
  },
}

rmSync(`${root}dist`, { recursive: true, force: true })
await build({
  absWorkingDir: root,
  entryPoints: { turnkeep: './cli/src/main.ts', 'embedded-worker': './db/src/embedded/worker.ts' },
  outdir: 'dist',
  bundle: true,
  // Each command, and each vendor's SDK, loads only when it is used.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  plugins: [keepPackagesOutside],
  logLevel: 'warning',
})
