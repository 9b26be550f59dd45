import { setImmediate as settled } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { Shares } from './shares.ts'

/** Each owner is written "workspace/principal". `running` has those that hold a thread, oldest first. */
function sharing() {
  const shares = new Shares()
  const running: { owner: string; free(): void }[] = []
  async function ask(owner: string, times = 1, signal = new AbortController().signal) {
    const [workspace, name] = owner.split('/')
    for (let count = 0; count < times; count++) {
      shares.take({ workspace, principal: { kind: 'service', name, role: 'app' } }, signal).then(
        (free) => running.push({ owner, free }),
        () => {},
      )
    }
    await settled()
  }
  async function endOldest() {
    running.shift().free()
    await settled()
  }
  return { ask, endOldest, owners: () => running.map(({ owner }) => owner) }
}

test('a principal leaves a thread for its workspace, and a workspace one for the others', async () => {
  const { ask, owners } = sharing()
  for (const owner of ['a/ann', 'a/bob', 'a/cat', 'b/dan', 'c/eve']) await ask(owner, 48)
  expect(owners()).toEqual(['a/ann', 'a/ann', 'a/bob', 'b/dan'])
})

test('a newcomer gets the next free thread, however long the others’ queues are', async () => {
  const { ask, endOldest, owners } = sharing()
  await ask('a/ann', 48)
  await ask('b/bob', 48)
  await ask('c/cat')
  await ask('a/dan')
  await endOldest()
  await endOldest()
  expect(owners()).toEqual(['b/bob', 'b/bob', 'c/cat', 'a/dan'])
})

test('one who has given up waiting gets no thread', async () => {
  const { ask, endOldest, owners } = sharing()
  const waiting = new AbortController()
  await ask('a/ann', 2)
  await ask('a/ann', 1, waiting.signal)
  waiting.abort()
  await endOldest()
  expect(owners()).toEqual(['a/ann'])
})
