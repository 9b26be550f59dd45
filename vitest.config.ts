import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['{contracts,db,runtime,gateway,surfaces,cli,tests}/**/*.test.ts'],
    globalSetup: ['tests/rig/global-setup.ts'],
    reporters: ['default', './scripts/test-reporter.js'],
    // These are for a test that hangs. None measures speed.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // Most of a test's time goes to waiting for other processes.
    maxWorkers: 3,
  },
})
