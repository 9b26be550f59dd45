// Rewrites what is made from the code. `npm run docs` runs it, and then the formatter.
import { writeFileSync } from 'node:fs'
import { referencePage } from './reference/page.ts'
import { PINNED_FILE, pinnedNames, publicNames } from './reference/public-names.ts'

writeFileSync(new URL('../docs/reference.md', import.meta.url), referencePage())

// It only adds. Taking a name away breaks someone's code, so that is done by hand.
const names = new Set([...pinnedNames(), ...publicNames()])
writeFileSync(PINNED_FILE, `${[...names].sort().join('\n')}\n`)
