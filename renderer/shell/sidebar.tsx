import './sidebar.css'
import type { ReactNode } from 'react'
import iconUrl from '../../assets/icon.svg'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import { pages } from './pages.ts'

export function Sidebar({ current }: { current: string }): ReactNode {
  const counts = useApp((state) => pages.map((page) => page.count?.(state) ?? 0))
  return (
    <nav className="sidebar" aria-label="Pages">
      <div className="brand">
        <img src={iconUrl} alt="" width={26} height={26} />
        Drawbridge
      </div>
      {pages.map(({ id, label, icon: Icon }, index) => (
        <a
          key={id}
          href={`#${id}`}
          draggable={false}
          aria-current={id === current ? 'page' : undefined}
          onClick={(event) => {
            event.preventDefault()
            navigate(id)
          }}
        >
          <Icon aria-hidden />
          {label}
          {/* Hidden from the link's name, which stays the page's. */}
          <span className="sidebar-count numeric" aria-hidden data-count={counts[index] || undefined} />
        </a>
      ))}
    </nav>
  )
}
