/** A TCP proxy on loopback that fails as networks do. */
import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { onTestFinished } from 'vitest'

export async function startProxy(target: string) {
  const links = new Set<{ near: Socket; far: Socket; silent: boolean }>()
  let doomed: string | undefined
  const server = createServer((near) => {
    const link = { near, far: connect(Number(new URL(target).port), '127.0.0.1'), silent: false }
    links.add(link)
    const end = () => {
      near.destroy()
      link.far.destroy()
      links.delete(link)
    }
    near.on('error', end).on('close', end).pipe(link.far)
    link.far.on('error', end).on('end', () => near.end())
    link.far.on('data', (bytes) => {
      if (doomed !== undefined && bytes.includes(doomed)) {
        doomed = undefined
        end()
      } else if (!link.silent) near.write(bytes)
    })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')

  function dropAll() {
    for (const { near } of links) near.destroy()
  }
  onTestFinished(() => {
    server.close()
    dropAll()
  })
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    dropAll,
    /** Drops the connection in place of the next answer that holds this text. */
    dropAt(text: string) {
      doomed = text
    },
    /** The open connections stay open and deliver nothing more. */
    silence() {
      for (const link of links) link.silent = true
    },
  }
}
