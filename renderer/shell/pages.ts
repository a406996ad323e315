import type { Page } from './page.ts'

const modules = import.meta.glob<Page>('../*/page.tsx', { eager: true, import: 'page' })

export const pages = Object.entries(modules)
  .map(([path, page]) => ({ ...page, id: path.split('/')[1] as string }))
  .sort((a, b) => a.order - b.order)
