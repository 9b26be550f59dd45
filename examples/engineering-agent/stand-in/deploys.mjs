// The service that deploys.openapi.yaml describes. It keeps its versions in memory.
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

const versions = new Map([['checkout', '1.4.1']])

async function answer(request) {
  if (request.headers.authorization !== `Bearer ${process.env.DEPLOYS_KEY}`)
    return [401, { error: 'Wrong key.' }]
  const { pathname, searchParams } = new URL(request.url, 'http://deploys')
  const [, service, deployments] = /^\/services\/([^/]+)(\/deployments)?$/.exec(pathname) ?? []
  if (!versions.has(service)) return [404, { error: 'There is no such service.' }]
  if (request.method === 'GET' && !deployments) return [200, { service, version: versions.get(service) }]
  if (request.method === 'DELETE' && !deployments) {
    versions.delete(service)
    return [204]
  }
  if (request.method !== 'POST' || !deployments) return [405, { error: 'There is no such operation.' }]
  const { version } = await json(request)
  versions.set(service, version)
  console.log(`Deployed ${service} ${version} for ${searchParams.get('requestedBy')}`)
  return [201, { service, version }]
}

createServer(async (request, response) => {
  const [status, body] = await answer(request).catch(() => [400, { error: 'The body is not JSON.' }])
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
}).listen(process.env.DEPLOYS_PORT, '127.0.0.1', () => console.log('The deploy service is up.'))
