// A machine that has no DNS for the outside. So a connection that should have gone to the proxy fails, and stays here.
const dns = require('node:dns')
const { syncBuiltinESMExports } = require('node:module')
const { isIP } = require('node:net')

async function lookup(host, options) {
  if (!isIP(host) && !/^localhost$|\.direct\.test$/.test(host))
    throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: 'ENOTFOUND' })
  const found = { address: isIP(host) ? host : '127.0.0.1', family: isIP(host) || 4 }
  return options?.all ? [found] : found
}

dns.promises.lookup = lookup
dns.lookup = (host, options, done = options) =>
  lookup(host, options).then(
    (found) => (options.all ? done(null, found) : done(null, found.address, found.family)),
    done,
  )
syncBuiltinESMExports()
