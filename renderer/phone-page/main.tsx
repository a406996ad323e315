// The page that a phone opens on the public address. It shares the window's components, so that a request
// reads the same in both, and has no other tie to the window.
import '../styles/tokens.css'
import '../styles/base.css'
import { createRoot } from 'react-dom/client'
import { PhoneApp } from './phone-app.tsx'
import './phone-page.css'

// A scanned QR code may open in a tab that shows this page already.
window.addEventListener('hashchange', () => location.reload())
const pairingCode = location.hash.slice(1)
history.replaceState(null, '', location.pathname)
createRoot(document.getElementById('root') as HTMLElement).render(<PhoneApp pairingCode={pairingCode} />)
