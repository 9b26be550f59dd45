/** The tests' model server, which answers at once, as a process of its own. It prints its URL. */
import { startModelServer } from '../tests/rig/model-server.ts'

const model = await startModelServer()
// The server keeps every call for tests to read; nobody reads them here.
setInterval(() => model.calls.splice(0), 100)
console.log(JSON.stringify({ url: model.baseUrl }))
