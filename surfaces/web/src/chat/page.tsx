import type { ReactNode } from 'react'
import { Route, Routes } from 'react-router'
import { NotFound } from '../shell/not-found.tsx'
import { ConversationView } from './conversation.tsx'
import { ConversationList } from './list.tsx'

export default function ChatPage(): ReactNode {
  return (
    <div className="flex min-h-0 flex-1">
      <div className="w-64 shrink-0 border-r max-md:hidden">
        <ConversationList />
      </div>
      <Routes>
        <Route path=":id?" element={<ConversationView />} />
        <Route path="*" element={<NotFound />} />
      </Routes>
    </div>
  )
}
