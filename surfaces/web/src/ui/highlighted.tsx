import { toJsxRuntime } from 'hast-util-to-jsx-runtime'
import { common, createLowlight } from 'lowlight'
import { type ReactNode, useMemo } from 'react'
import { Fragment, jsx, jsxs } from 'react/jsx-runtime'

const lowlight = createLowlight(common)

/** Beyond this, highlighting would hold up the page. */
const LONGEST = 20_000

export default function Highlighted({ text, language }: { text: string; language: string }): ReactNode {
  return useMemo(() => {
    if (text.length > LONGEST || !lowlight.registered(language)) return text
    return toJsxRuntime(lowlight.highlight(language, text), { Fragment, jsx, jsxs })
  }, [text, language])
}
