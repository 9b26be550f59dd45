import type { ReactNode } from 'react'
import { Navigate, Route, Routes } from 'react-router'
import { ConversationPage } from './conversation.tsx'
import { ConversationList } from './list.tsx'
import { PromptView } from './prompt.tsx'
import { StateView } from './state.tsx'
import { TranscriptView } from './transcript.tsx'
import { TreeView } from './tree.tsx'
import { TurnView } from './turn.tsx'
import { TurnsView } from './turns.tsx'

export default function InspectorPage(): ReactNode {
  return (
    <Routes>
      <Route index element={<ConversationList />} />
      <Route path=":id" element={<ConversationPage />}>
        <Route index element={<Navigate to="turns" replace />} />
        <Route path="turns" element={<TurnsView />}>
          <Route path=":turnId" element={<TurnView />} />
          <Route index element={<TurnView />} />
          <Route path=":turnId/calls/:callId" element={<PromptView />} />
        </Route>
        <Route path="transcript" element={<TranscriptView />} />
        <Route path="state" element={<StateView />} />
        <Route path="children" element={<TreeView />} />
      </Route>
      <Route path="*" element={<Navigate to="/conversations" replace />} />
    </Routes>
  )
}
