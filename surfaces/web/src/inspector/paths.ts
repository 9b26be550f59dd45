export function conversationPath(conversationId: string, turnId?: string | null): string {
  return `/conversations/${conversationId}${turnId ? `/turns/${turnId}` : ''}`
}
