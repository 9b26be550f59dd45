/** Whether all of `text` fits `pattern`, where `*` is any run of characters and `?` is any one. */
export function fitsWildcard(pattern: string, text: string): boolean {
  const marks = [...pattern]
  const widthAt = (at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1)
  // A regular expression could take polynomial time on text that the model chose.
  let [p, t, star, resume] = [0, 0, -1, 0]
  while (t < text.length) {
    if (marks[p] === '*') {
      star = p++
      resume = t
    } else if (marks[p] === '?' || marks[p]?.codePointAt(0) === text.codePointAt(t)) {
      p++
      t += widthAt(t)
    } else if (star >= 0) {
      p = star + 1
      resume += widthAt(resume)
      t = resume
    } else return false
  }
  return marks.slice(p).every((mark) => mark === '*')
}
