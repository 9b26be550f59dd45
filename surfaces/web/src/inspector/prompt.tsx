import type { ContextReport, SeenMessage, SeenPrompt } from '@turnkeep/contracts'
import { ArrowLeft, Info } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useParams } from 'react-router'
import { useRead } from '../api/hooks.ts'
import { formatExactTime, formatNumber } from '../text/format.ts'
import { t } from '../text/index.ts'
import { wordFor } from '../text/language.ts'
import { Button, ButtonLink } from '../ui/button.tsx'
import { Code, Json } from '../ui/code.tsx'
import { FoldingRow } from '../ui/folding-row.tsx'
import { Section } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Pane } from './pane.tsx'
import { conversationPath } from './paths.ts'
import { RawMessage } from './span-detail.tsx'

const words = t.inspector
const MESSAGES_AT_ONCE = 50

function WindowUse({ report: { parts, window } }: { report: ContextReport }): ReactNode {
  const used = parts.reduce((sum, { tokens }) => sum + tokens, 0)
  return (
    <Section title={words.window} hint={words.windowUse(formatNumber(used), formatNumber(window))}>
      <div className="grid grid-cols-[auto_1fr_auto] items-center gap-x-4 gap-y-1 rounded-lg border p-3">
        {parts.map(({ part, tokens }) => (
          <div key={part} className="contents">
            <span>{wordFor(words.parts, part)}</span>
            <span
              className="h-2 min-w-0.75 rounded-xs bg-accent"
              style={{ width: `${(tokens / used) * 100}%` }}
            />
            <span className="text-right text-soft tabular-nums">{formatNumber(tokens)}</span>
          </div>
        ))}
      </div>
    </Section>
  )
}

function Messages({ messages }: { messages: SeenMessage[] }): ReactNode {
  const [count, setCount] = useState(MESSAGES_AT_ONCE)
  const numbered = messages.map((message, index) => ({ message, number: index + 1 }))
  return (
    <Section title={words.messages(messages.length)}>
      {count < messages.length && (
        <Button variant="quiet" onClick={() => setCount(count + MESSAGES_AT_ONCE)}>
          {words.earlier}
        </Button>
      )}
      {numbered.slice(-count).map(({ message, number }) => (
        <RawMessage key={number} label={`${number} · ${words.roles[message.role]}`} {...message} />
      ))}
    </Section>
  )
}

function Prompt({
  prompt: { call, gaps, instructions, tools, messages },
}: {
  prompt: SeenPrompt
}): ReactNode {
  return (
    <>
      <Section title={words.saw} hint={`${call.model} · ${formatExactTime(call.createdAt)}`}>
        {gaps.map((gap) => (
          <p key={gap} className="flex items-center gap-2 rounded-md bg-info-wash px-3 py-2 text-info">
            <Info /> {words.gaps[gap]}
          </p>
        ))}
      </Section>
      <WindowUse report={call.report} />
      <Section title={words.instructions}>
        <Code wrap text={instructions || words.noText} label={words.instructions} />
      </Section>
      {tools.length > 0 && (
        <Section title={words.tools(tools.length)}>
          <div className="divide-y overflow-hidden rounded-lg border">
            {tools.map(({ name, description, input }) => (
              <FoldingRow
                key={name}
                summary={
                  <span className="truncate text-soft">
                    <span className="mr-2 font-medium text-ink">{name}</span> {description}
                  </span>
                }
              >
                <p className="wrap-anywhere whitespace-pre-wrap">{description}</p>
                <Json value={input} label={name} />
              </FoldingRow>
            ))}
          </div>
        </Section>
      )}
      {messages.length > 0 && <Messages messages={messages} />}
    </>
  )
}

export function PromptView(): ReactNode {
  const { id = '', turnId = '', callId = '' } = useParams()
  const query = useRead('calls.prompt', { id: turnId, callId }, { once: true })
  return (
    <Pane label={words.saw}>
      <ButtonLink
        small
        variant="quiet"
        icon={ArrowLeft}
        to={conversationPath(id, turnId)}
        className="-mb-3 -ml-2 self-start"
      >
        {words.toTurn}
      </ButtonLink>
      <Loaded query={query}>{(prompt) => <Prompt prompt={prompt} />}</Loaded>
    </Pane>
  )
}
