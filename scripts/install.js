// Installs the dependencies when they are missing or older than the lock file.
import { spawnSync } from 'node:child_process'
import { statSync } from 'node:fs'

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  console.error('Installing dependencies…')
  const { status } = spawnSync(
    'npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error',
    {
      shell: true,
      stdio: 'inherit',
    },
  )
  process.exit(status ?? 1)
}
