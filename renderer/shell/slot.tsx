// Shows what other subjects contribute to a page, found by glob so that no page imports them.
import type { ComponentType, ReactNode } from 'react'
import type { ClientView, Request } from '../../preload/contract/control.ts'
import { Boundary } from '../components/boundary.tsx'
import type { Place, RequestFormProps, Slots } from './page.ts'

const contributions = Object.entries(
  import.meta.glob<Slots>('../*/slots.tsx', { eager: true, import: 'slots' }),
)

export function Slot({ place }: { place: Place }): ReactNode {
  return contributions
    .flatMap(([path, { sections = [] }]) =>
      sections.map((section, index) => ({ ...section, key: `${path}:${index}` })),
    )
    .filter((section) => section.place === place)
    .sort((a, b) => (a.order ?? 0) - (b.order ?? 0))
    .map(({ key, component: Section }) => (
      <Boundary key={key}>
        <Section />
      </Boundary>
    ))
}

export function ClientSlot({ client }: { client: ClientView }): ReactNode {
  return contributions.map(
    ([path, { clientDetails: Details }]) =>
      Details && (
        <Boundary key={path}>
          <Details client={client} />
        </Boundary>
      ),
  )
}

export function formFor(kind: Request['kind']): ComponentType<RequestFormProps> | undefined {
  return contributions.map(([, { forms }]) => forms?.[kind]).find(Boolean)
}
