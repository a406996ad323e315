// Which of the user's variables a command gets, by name. No value ever reaches the window.
import { Plus } from 'lucide-react'
import type { ReactNode } from 'react'
import { plainText } from '../../preload/visible-text.ts'
import { Inert } from '../components/inert.tsx'
import { CardPart } from '../components/layout.tsx'
import { ErrorState, Loading } from '../components/states.tsx'
import { act, useQuery } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import styles from './environment.module.css'

function Given({ title, names }: { title: string; names: readonly string[] }): ReactNode {
  return (
    <>
      <h3>{title}</h3>
      <ul aria-label={`${title} variables`}>
        {names.toSorted().map((name) => (
          <li key={name} className={styles.passed}>
            <Inert text={name} limit={80} />
          </li>
        ))}
      </ul>
    </>
  )
}

export function Environment(): ReactNode {
  const listed = useApp((state) => state.settings.allowlist.env)
  const { value, error, reload } = useQuery('environment.names', undefined, listed)
  if (error) return <ErrorState message={error} onRetry={reload} />
  if (!value) return <Loading />
  return (
    <CardPart>
      <div className={styles.groups}>
        <Given title="Passed" names={value.passed} />
        {value.unconfinedOnly.length > 0 && <Given title="Unconfined only" names={value.unconfinedOnly} />}
        <h3>Withheld</h3>
        <ul aria-label="Withheld variables">
          {value.withheld.toSorted().map((name) => (
            <li key={name}>
              <button
                type="button"
                className={styles.withheld}
                aria-label={`Pass ${plainText(name, 80)}`}
                title="Pass it to commands"
                onClick={() => act('allowlist.add', { entries: [{ list: 'env', value: name }] })}
              >
                <Inert text={name} limit={80} />
                <Plus aria-hidden />
              </button>
            </li>
          ))}
          {value.withheld.length === 0 && <li className="small muted">None</li>}
        </ul>
      </div>
    </CardPart>
  )
}
