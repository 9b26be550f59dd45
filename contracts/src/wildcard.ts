/** Whether all of `text` fits `pattern`, where `*` is any run of characters and `?` is any one. */
export function fitsWildcard(pattern: string, text: string): boolean {
  // Each part is one wildcard, or a run of other characters.
  const parts = pattern.match(/[*?]|[^*?]+/g) ?? []
  const widthAt = (at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1)
  // A regular expression could take polynomial time on text that the model chose.
  let [p, t, star, resume] = [0, 0, -1, 0]
  while (t < text.length) {
    const part = parts[p]
    if (part === '*') {
      star = p++
      resume = t
      if (p === parts.length) return true
    } else if (part === '?' || (part !== undefined && text.startsWith(part, t))) {
      p++
      t += part === '?' ? widthAt(t) : part.length
    } else if (star >= 0) {
      p = star + 1
      const next = parts[p] ?? '?'
      resume = next === '?' ? resume + widthAt(resume) : text.indexOf(next, resume + 1)
      if (resume < 0) return false
      t = resume
    } else return false
  }
  return parts.slice(p).every((part) => part === '*')
}
