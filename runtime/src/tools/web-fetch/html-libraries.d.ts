/** What `convert-html.ts` uses of libraries that have no types, or whose types need those of a browser. */

declare module '@mixmark-io/domino' {
  export interface Element {
    getAttribute(name: string): string | null
    setAttribute(name: string, value: string): void
    removeAttribute(name: string): void
    remove(): void
  }
  export interface Document {
    title: string
    body: Element | null
    querySelector(selector: string): Element | null | undefined
    querySelectorAll(selector: string): ArrayLike<Element>
  }
  const domino: { createDocument(html: string, force: boolean): Document }
  export default domino
}

declare module 'turndown' {
  export default class Turndown {
    constructor(options: Record<string, string>)
    use(plugin: unknown): this
    turndown(element: import('@mixmark-io/domino').Element): string
  }
}

declare module '@joplin/turndown-plugin-gfm' {
  const plugins: { gfm: unknown }
  export default plugins
}

declare module 'html-encoding-sniffer' {
  export default function sniffEncoding(
    bytes: Uint8Array,
    options: { transportLayerEncodingLabel: string | undefined; defaultEncoding: string },
  ): string
}
