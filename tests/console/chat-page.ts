import type { Page } from 'playwright-core'

/** The parts of the chat, as a reader finds them. */
export function chatOn(page: Page) {
  const box = page.getByRole('textbox', { name: 'Message' })
  const transcript = page.getByRole('group', { name: 'Transcript' })
  return {
    page,
    box,
    transcript,
    list: page.getByRole('navigation', { name: 'Your conversations' }),
    queue: page.getByRole('group', { name: 'Queued messages' }),
    button: (name: string) => page.getByRole('button', { name, exact: true }),
    /** The messages and replies on screen, in order. */
    texts: () => transcript.locator('article > p, article > .prose').allInnerTexts(),
    conversationId: () => page.url().split('/').at(-1),
    async say(text: string) {
      await box.fill(text)
      await box.press('Enter')
    },
  }
}
