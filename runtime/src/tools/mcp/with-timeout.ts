/** The promise's value, or undefined if it takes longer than `ms`. It leaves no timer behind. */
export function withTimeout<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined
  const timedOut = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), Math.max(0, ms))
  })
  return Promise.race([promise, timedOut]).finally(() => clearTimeout(timer))
}
