#!/usr/bin/env node
import { prepareEnvironment } from './config/environment.ts'
import { exitCodeOf } from './exit.ts'
import { program } from './program.ts'

try {
  await prepareEnvironment()
  if (Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name)))
    await (await import('@turnkeep/gateway/network')).useProxy(process.env)
  await program.parseAsync()
} catch (error) {
  if (!(error instanceof Error) || exitCodeOf(error) === undefined) throw error
  // Imported only here, so that --help loads no other package.
  const { printable } = await import('./terminal/text.ts')
  console.error(printable(error.message))
  process.exitCode = exitCodeOf(error)
}
