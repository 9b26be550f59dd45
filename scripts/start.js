// The server runs in this very process, which `exec` has made npm's own child: npm passes signals no further.
import { ready } from './ready.js'

if (!(await ready())) process.exit(1)
process.argv.splice(2, 0, 'serve')
await import('../dist/turnkeep.js')
