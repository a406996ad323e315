// Which page is open. The document never navigates, so the route lives here.
import { create } from 'zustand'
import { createJSONStorage, persist } from 'zustand/middleware'

export interface Route {
  /** A page's folder under renderer/. */
  page: string
  params: Readonly<Record<string, string | undefined>>
}

// Session storage outlives the renderer's process, so a crash comes back to the same page.
export const useRoute = create<Route>()(
  persist(() => ({ page: 'overview', params: {} }), {
    name: 'route',
    storage: createJSONStorage(() => sessionStorage),
  }),
)

export function navigate(page: string, params: Route['params'] = {}): void {
  useRoute.setState({ page, params })
}
