import './styles/tokens.css'
import './styles/base.css'
import { createRoot } from 'react-dom/client'
import { Shell } from './shell/shell.tsx'
import { followMain } from './store/state.ts'

followMain()
createRoot(document.getElementById('root') as HTMLElement).render(<Shell />)
