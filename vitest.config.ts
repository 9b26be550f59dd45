import { defineConfig } from 'vitest/config'

export default defineConfig(({ mode }) => ({
  test: {
    // The packaging checks install from the registry and take minutes, so `npm run test:package` has them.
    include:
      mode === 'package'
        ? ['tests/project/*.check.ts']
        : ['{contracts,db,runtime,gateway,surfaces,cli,tests}/**/*.test.ts'],
    ...(mode === 'package' && { fileParallelism: false }),
    globalSetup: ['tests/rig/global-setup.ts'],
    reporters: ['default', './scripts/test-reporter.js'],
    // These are for a test that hangs. None measures speed.
    testTimeout: mode === 'package' ? 600_000 : 90_000,
    hookTimeout: mode === 'package' ? 600_000 : 90_000,
    // Most of a test's time goes to waiting for other processes.
    maxWorkers: 3,
  },
}))
