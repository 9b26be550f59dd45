import { configDefaults, defineConfig } from 'vitest/config'
import { NODE_FLAGS } from './tests/rig/node-flags.ts'
import { SLOW_FILES } from './tests/slow.ts'

// Vitest needs this to print a failure, and Node 20 lacks it. Tests run in other processes, without it.
Map.groupBy ??= (items, keyOf) => {
  const groups = new Map()
  for (const [index, item] of [...items].entries()) {
    const key = keyOf(item, index)
    groups.set(key, [...(groups.get(key) ?? []), item])
  }
  return groups
}

export default defineConfig(({ mode }) => ({
  test: {
    // The packaging checks install from the registry and take minutes, so `npm run test:package` has them.
    include:
      mode === 'package'
        ? ['tests/project/*.check.ts']
        : ['{contracts,db,runtime,gateway,surfaces,cli,tests}/**/*.test.ts'],
    exclude: [...configDefaults.exclude, ...(mode === 'quick' ? SLOW_FILES : [])],
    provide: { isQuick: mode === 'quick' },
    ...(mode === 'package' && { fileParallelism: false }),
    globalSetup: ['tests/rig/global-setup.ts'],
    reporters: ['default', './scripts/test-reporter.js'],
    // These are for a test that hangs. None measures speed.
    testTimeout: mode === 'package' ? 600_000 : 90_000,
    hookTimeout: mode === 'package' ? 600_000 : 90_000,
    // Most of a test's time goes to waiting for other processes.
    maxWorkers: 4,
    // Loading the server anew for each file would cost more than most files' tests.
    isolate: false,
    setupFiles: ['tests/rig/file-setup.ts'],
    execArgv: NODE_FLAGS,
  },
}))
