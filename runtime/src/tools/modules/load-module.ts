/** Imports one of the operator's modules. The compiler for them is itself imported only now. */
export async function loadModule(folder: string, file: string): Promise<Record<string, unknown>> {
  return (await import('./loader.ts')).createLoader(folder)(file)
}
