/**
 * What the conformance suite starts as its client for the `auth` scenarios. It hands the scenario to the test at
 * RELAY_URL, which has the node, and ends when that has played it.
 */
const body = JSON.stringify({
  url: process.argv.at(-1),
  ...JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}'),
})
void fetch(process.env.RELAY_URL, { method: 'POST', body }).then((response) => response.text())
