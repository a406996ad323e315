// What the patterns in the hide dialog match now.
import type { ReactNode } from 'react'
import type { HidePreview, Matches, PatternPreview } from '../../preload/contract/hide-preview.ts'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { warningOf } from './entry.tsx'

function listed({ count, examples }: Matches): string {
  const more = count - examples.length
  return examples.join(', ') + (more > 0 ? ` and ${more.toLocaleString('en')} more` : '')
}

function effectOf({ isNegation, matches }: PatternPreview): string {
  if (matches.count > 0) return `${isNegation ? 'Keeps in sight' : 'Hides'} ${listed(matches)}`
  return isNegation ? 'Keeps nothing in sight now' : 'Hides nothing now'
}

export function HideMatches({ preview }: { preview: HidePreview }): ReactNode {
  const { patterns, links, revealed, isPartial } = preview
  return (
    <>
      {revealed && (
        <Callout tone="warning" title="Patterns are now read as in .gitignore">
          <p>What the earlier reading hid stays hidden until you confirm.</p>
          {revealed.count > 0 ? (
            <Inert text={`Clients could then read: ${listed(revealed)}`} limit={20_000} />
          ) : (
            <p>No file that was found here would come into sight.</p>
          )}
        </Callout>
      )}
      {patterns.length > 0 && (
        <Card>
          <List label="What each pattern matches now">
            {patterns.map((each, index) => (
              <Row
                key={index}
                title={<Inert text={each.pattern} mono />}
                detail={<Inert text={effectOf(each)} />}
              >
                {warningOf({ warning: each.advice })}
              </Row>
            ))}
          </List>
        </Card>
      )}
      {links.count > 0 &&
        warningOf({
          warning: `A link stays readable unless its target is hidden too. These are links: ${listed(links)}`,
        })}
      {isPartial && warningOf({ warning: 'This folder is too large to look at whole, so more may match.' })}
    </>
  )
}
