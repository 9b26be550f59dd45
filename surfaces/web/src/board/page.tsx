import type { ReactNode } from 'react'
import { Navigate, Route, Routes } from 'react-router'
import { Board } from './board.tsx'
import { ItemPage } from './item.tsx'

export default function BoardPage(): ReactNode {
  return (
    <Routes>
      <Route index element={<Board />} />
      <Route path=":id" element={<ItemPage />} />
      <Route path="*" element={<Navigate to="/board" replace />} />
    </Routes>
  )
}
