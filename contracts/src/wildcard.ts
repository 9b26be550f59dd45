/** Whether all of `text` fits `pattern`, where `*` is any run of characters and `?` is any one. */
export function fitsWildcard(pattern: string, text: string): boolean {
  const [marks, characters] = [[...pattern], [...text]]
  // A regular expression could take polynomial time on text that the model chose.
  let [p, t, star, resume] = [0, 0, -1, 0]
  while (t < characters.length) {
    if (marks[p] === '*') [star, resume] = [p++, t]
    else if (marks[p] === '?' || marks[p] === characters[t]) [p, t] = [p + 1, t + 1]
    else if (star >= 0) [p, t] = [star + 1, ++resume]
    else return false
  }
  return marks.slice(p).every((mark) => mark === '*')
}
