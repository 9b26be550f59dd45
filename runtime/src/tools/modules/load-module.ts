/** Imports one of the operator's modules. The TypeScript compiler is loaded only when this is first called. */
export async function loadModule(folder: string, file: string): Promise<Record<string, unknown>> {
  return (await import('./loader.ts')).createLoader(folder)(file)
}
