import type { ReactNode } from 'react'
import { Navigate, Route, Routes } from 'react-router'
import { SchedulePage } from './schedule.tsx'
import { ScheduleList } from './schedules.tsx'
import { WebhookPage } from './webhook.tsx'
import { WebhookList } from './webhooks.tsx'

export default function AutomationPage(): ReactNode {
  return (
    <Routes>
      <Route path="schedules" element={<ScheduleList />} />
      <Route path="schedules/:id" element={<SchedulePage />} />
      <Route path="webhooks" element={<WebhookList />} />
      <Route path="webhooks/:id" element={<WebhookPage />} />
      <Route path="*" element={<Navigate to="/automation/schedules" replace />} />
    </Routes>
  )
}
