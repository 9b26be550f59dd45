/** Imports the operator's TypeScript or JavaScript, on any Node and wherever Turnkeep is installed. */
import { isUtf8 } from 'node:buffer'
import { readFile } from 'node:fs/promises'
import {
  defineTool,
  fileErrorReason,
  parseAddress,
  SetupError,
  SurfaceRefusal,
  ToolRefusal,
} from '@turnkeep/contracts'
import { createJiti } from 'jiti'
import { z } from 'zod'

export type Load = (file: string) => Promise<Record<string, unknown>>

/** What `import … from 'turnkeep'` gives a module, so that its folder needs no node_modules. */
export const turnkeepExports: Record<string, unknown> = {
  defineTool,
  parseAddress,
  SurfaceRefusal,
  ToolRefusal,
  z,
}

function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  const [message = ''] = error.message.split('\nRequire stack:')
  return message.replace(/\s+/g, ' ').trim()
}

export function createLoader(folder: string): Load {
  const jiti = createJiti(folder, {
    virtualModules: { turnkeep: turnkeepExports },
    // A cache would be code in a temporary folder that other users can write to.
    fsCache: false,
    interopDefault: false,
  })
  return async (file) => {
    const bytes = await readFile(file).catch((error: unknown) => {
      throw new SetupError(`Cannot read ${file}: ${fileErrorReason(error)}.`)
    })
    if (!isUtf8(bytes) || bytes.includes(0))
      throw new SetupError(`${file} is not UTF-8 text: save it as UTF-8.`)
    try {
      return Object(await jiti.import(file))
    } catch (error) {
      throw new SetupError(`Cannot load ${file}: ${causeOf(error)}`)
    }
  }
}
