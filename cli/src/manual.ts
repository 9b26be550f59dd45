import { existsSync } from 'node:fs'

const INSTALLED = 'node_modules/turnkeep/docs'

/**
 * Where the reader finds a page of the manual, such as `guides/tools`: in a clone, or in the package that they
 * installed here.
 */
export function manualPage(name: string): string {
  return `${existsSync(INSTALLED) ? INSTALLED : 'docs'}/${name}.md`
}
