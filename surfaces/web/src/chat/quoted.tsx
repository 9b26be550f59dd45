/** What a chat message quoted, as the model was given it. */
import type { QuotedMessage } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Scroller } from '../ui/page.tsx'

function Quote({ message }: { message: QuotedMessage }): ReactNode {
  const { kind, nested, author, outside, text, files = [], note } = message
  const facts = [t.chat.quoted[kind], author?.name ?? author?.user, outside && t.chat.outsideText, ...files]
  return (
    <blockquote className={`wrap-anywhere my-1.5 border-l-2 pl-2.5 ${nested ? 'ml-3' : ''}`}>
      <p className="text-soft text-xs">{facts.filter(Boolean).join(' · ')}</p>
      <p dir="auto" className="whitespace-pre-wrap">
        {text}
      </p>
      {note && <p className="text-soft text-xs">{note}</p>}
    </blockquote>
  )
}

export function Quoted({ messages = [] }: { messages: QuotedMessage[] | undefined }): ReactNode {
  if (messages.length === 0) return null
  return (
    <Scroller label={t.chat.quotedLabel} className="max-h-56 max-w-full rounded-xl border px-3 py-1">
      {messages.map((message, index) => (
        <Quote key={index} message={message} />
      ))}
    </Scroller>
  )
}
