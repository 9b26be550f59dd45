import tailwind from '@tailwindcss/vite'
import react from '@vitejs/plugin-react'
import { defineConfig } from 'vite'

export default defineConfig({
  // Files name each other by relative paths, so that the console works under any path.
  base: './',
  plugins: [react(), tailwind()],
  build: {
    // The content security policy takes no font or image from a data: URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The bundled libraries' licences ask to be passed on.
    license: { fileName: 'licenses.txt' },
  },
})
