const MAX_BYTES_AT_EACH_END = 131_072

/** The start and the end of what a command prints, in bounded memory. */
export class Output {
  readonly #start = Buffer.alloc(MAX_BYTES_AT_EACH_END)
  #end: Buffer[] = []
  #endSize = 0
  #size = 0

  add(chunk: Buffer): void {
    const taken = this.#size < MAX_BYTES_AT_EACH_END ? chunk.copy(this.#start, this.#size) : 0
    this.#size += chunk.length
    if (taken === chunk.length) return
    this.#end.push(chunk.subarray(taken))
    this.#endSize += chunk.length - taken
    if (this.#endSize < 4 * MAX_BYTES_AT_EACH_END) return
    this.#end = [Buffer.concat(this.#end).subarray(-MAX_BYTES_AT_EACH_END)]
    this.#endSize = MAX_BYTES_AT_EACH_END
  }

  text(): string {
    const start = this.#start.subarray(0, this.#size)
    const end = Buffer.concat(this.#end).subarray(-MAX_BYTES_AT_EACH_END)
    const missing = this.#size - start.length - end.length
    const gap = Buffer.from(missing > 0 ? `\n[${missing} bytes are left out here.]\n` : '')
    return Buffer.concat([start, gap, end]).toString()
  }
}
