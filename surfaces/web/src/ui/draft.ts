import { useState } from 'react'

type TextKey<Values> = { [Key in keyof Values]: Values[Key] extends string ? Key : never }[keyof Values]

export interface Draft<Values> {
  values: Values
  set: (changes: Partial<Values>) => void
  /** The props of an `Input`, `Textarea` or `Select` that edits one value. */
  bind: (key: TextKey<Values>) => { value: string; onChange: (event: { target: { value: string } }) => void }
  /**
   * Those fields of a request that differ from what the form began with. Sending only them leaves alone what
   * somebody else has changed meanwhile.
   */
  changes: <Request extends object>(requestOf: (values: Values) => Request) => Partial<Request>
}

/** What a form holds. Later values of `initial` are ignored, so a live update never overwrites typing. */
export function useDraft<Values extends object>(initial: Values): Draft<Values> {
  const [opened] = useState(initial)
  const [values, setValues] = useState(initial)
  return {
    values,
    set: (changes) => setValues((old) => ({ ...old, ...changes })),
    bind: (key) => ({
      value: String(values[key]),
      onChange: ({ target: { value } }) => setValues((old) => ({ ...old, [key]: value })),
    }),
    changes(requestOf) {
      const [before, after] = [requestOf(opened), requestOf(values)]
      const changed: Partial<typeof after> = {}
      for (const key in after)
        if (JSON.stringify(before[key]) !== JSON.stringify(after[key])) changed[key] = after[key]
      return changed
    },
  }
}
