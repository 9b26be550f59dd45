import { TriangleAlert } from 'lucide-react'
import { Component, type ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Empty } from '../ui/states.tsx'

/** It also catches a page whose chunk is gone after an upgrade, which a reload mends. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { crashed: boolean }> {
  override state = { crashed: false }

  static getDerivedStateFromError(): { crashed: boolean } {
    return { crashed: true }
  }

  override render(): ReactNode {
    if (!this.state.crashed) return this.props.children
    return (
      <Empty icon={TriangleAlert} title={t.shell.crashed} hint={t.shell.crashedHint}>
        <Button onClick={() => location.reload()}>{t.shell.reload}</Button>
      </Empty>
    )
  }
}
