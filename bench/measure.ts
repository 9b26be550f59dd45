import { randomUUID } from 'node:crypto'

/** One message and its whole reply. It throws unless the reply is the right one. */
export type Exchange = (thread: string, text: string) => Promise<void>

export interface Figures {
  medianMs: number
  p95Ms: number
  perSecond: number
}

export const CONVERSATIONS = 16
const WARM_UP_TURNS_EACH = 15
const TURNS_ALONE = 100
const TURNS_EACH = 30

async function converse(exchange: Exchange, turns: number): Promise<number[]> {
  const thread = randomUUID()
  const times = []
  for (let turn = 0; turn < turns; turn++) {
    const began = performance.now()
    await exchange(thread, `message ${turn}`)
    times.push(performance.now() - began)
  }
  return times
}

const together = (exchange: Exchange, turns: number) =>
  Promise.all(Array.from({ length: CONVERSATIONS }, () => converse(exchange, turns)))

export async function measure(exchange: Exchange): Promise<Figures> {
  await together(exchange, WARM_UP_TURNS_EACH)

  const times = (await converse(exchange, TURNS_ALONE)).sort((a, b) => a - b)
  const percentile = (share: number) => times[Math.ceil(share * times.length) - 1] ?? Number.NaN

  const began = performance.now()
  await together(exchange, TURNS_EACH)
  const seconds = (performance.now() - began) / 1000
  return {
    medianMs: percentile(0.5),
    p95Ms: percentile(0.95),
    perSecond: (CONVERSATIONS * TURNS_EACH) / seconds,
  }
}
