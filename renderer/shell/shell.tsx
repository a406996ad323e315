// The frame around every page: navigation, the state with its two controls, requests and banners.
import './shell.css'
import { type ReactNode, useEffect } from 'react'
import { Boundary } from '../components/boundary.tsx'
import { ErrorState, Loading } from '../components/states.tsx'
import { RequestDock } from '../requests/dock.tsx'
import { navigate, useRoute } from '../store/route.ts'
import { useMirror } from '../store/state.ts'
import { Banners } from './banners.tsx'
import { pages } from './pages.ts'
import { Sidebar } from './sidebar.tsx'
import { Toasts } from './toasts.tsx'
import { TopBar } from './top-bar.tsx'

export function Shell(): ReactNode {
  const ready = useMirror((mirror) => mirror.state !== null)
  const error = useMirror((mirror) => mirror.error)
  const wanted = useRoute((route) => route.page)
  const page = pages.find(({ id }) => id === wanted) ?? pages[0]

  useEffect(() => {
    function openByKey(event: KeyboardEvent): void {
      if (!event.ctrlKey && !event.metaKey) return
      const id = event.key === ',' ? 'settings' : pages[Number(event.key) - 1]?.id
      if (id) navigate(id)
    }
    window.addEventListener('keydown', openByKey)
    return () => window.removeEventListener('keydown', openByKey)
  }, [])

  if (error) return <ErrorState title="The window cannot reach Drawbridge" message={error} />
  if (!ready || !page) return <Loading />
  return (
    <div className="shell">
      <Sidebar current={page.id} />
      <TopBar />
      <RequestDock />
      <main>
        <Banners />
        <div id="page" key={page.id} data-fills={page.fills || undefined}>
          <div className="page-column">
            <Boundary>
              <page.component />
            </Boundary>
          </div>
        </div>
        <Toasts />
      </main>
    </div>
  )
}
