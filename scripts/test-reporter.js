// Says what a test run skipped and why, fails it for that in CI, and hands its counts to .ci/run.
import { appendFileSync } from 'node:fs'
import { relative } from 'node:path'

/** The note given to `skip()`, or else the name of the outermost suite that is skipped whole. */
function whySkipped(test) {
  let outermost = test
  while (outermost.parent.type === 'suite' && outermost.parent.options.mode !== 'run') {
    outermost = outermost.parent
  }
  const { note } = test.result()
  return `${relative('.', test.module.moduleId)}: ${outermost.fullName}${note ? ` (${note})` : ''}`
}

export default class TestReporter {
  onInit(vitest) {
    this.vitest = vitest
  }

  onTestRunEnd(modules) {
    const tests = (state) => modules.flatMap((module) => [...module.children.allTests(state)])
    const skipped = tests('skipped')
    const forbidden = process.env.CI ? skipped.length : 0

    // A filter by name skips on request.
    if (skipped.length > 0 && (forbidden || !this.vitest.config.testNamePattern)) {
      console.log(`${skipped.length} skipped${forbidden ? ', which in CI is a failure' : ''}:`)
      for (const line of new Set(skipped.map(whySkipped))) console.log(`  ${line}`)
    }
    if (forbidden) process.exitCode = 1
    if (process.env.TEST_TALLY) {
      appendFileSync(
        process.env.TEST_TALLY,
        `${tests('passed').length} ${tests('failed').length + forbidden}\n`,
      )
    }
  }
}
