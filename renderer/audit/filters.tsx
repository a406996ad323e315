import type { ReactNode } from 'react'
import { CATEGORIES, DECISION_LABELS, type Facets } from '../../preload/contract/audit.ts'
import { Button } from '../components/button.tsx'
import { type Option, Select, TextField } from '../components/fields.tsx'
import { useQuery } from '../store/commands.ts'
import type { Route } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import styles from './audit.module.css'
import { CATEGORY_LABELS } from './labels.tsx'
import { clearFilter, filterOf, isFiltered, PERIODS, type Period, periodParams, select } from './selection.ts'
import { useHead } from './use-head.ts'

type Params = Route['params']

/** A name is the client's own claim, so two can share one. */
function clientOptions(clients: Facets['clients']): Option<string>[] {
  const distinct = [...new Map(clients.map((client) => [client.id, client])).values()]
  return distinct.map(({ id, name }) => ({
    value: id,
    label: distinct.some((other) => other.name === name && other.id !== id)
      ? `${name} (${id.slice(-4)})`
      : name,
  }))
}

function Choice({
  name,
  label,
  any,
  options,
  params,
}: {
  name: string
  label: string
  any: string
  options: Option<string>[]
  params: Params
}): ReactNode {
  const value = params[name] ?? ''
  const all = [{ value: '', label: any }, ...options]
  if (!all.some((option) => option.value === value)) all.push({ value, label: value })
  return (
    <Select
      label={label}
      hideLabel
      value={value}
      options={all}
      onChange={(next) => select({ [name]: next })}
    />
  )
}

function Moment({
  name,
  label,
  params,
}: {
  name: 'since' | 'until'
  label: string
  params: Params
}): ReactNode {
  const at = params[name] ? new Date(Number(params[name])) : null
  const local = at && new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16)
  function change(text: string): void {
    const chosen = new Date(text).getTime()
    if (text === '') select({ [name]: undefined })
    else if (chosen >= 0 && chosen <= 1e13) select({ [name]: String(chosen) })
  }
  return <TextField type="datetime-local" label={label} value={local ?? ''} onChange={change} />
}

function choosePeriod(period: string, params: Params): void {
  if (period === 'custom') select({ period, since: params.since ?? periodParams('today').since })
  else
    select(
      period ? periodParams(period as Period) : { period: undefined, since: undefined, until: undefined },
    )
}

export function Filters({ params, isSummary }: { params: Params; isSummary: boolean }): ReactNode {
  const facets = useQuery('audit.facets', undefined, useHead(2000)).value
  const paired = useApp((state) => state.clients)
  const periods = [
    { value: '', label: 'Any time' },
    ...Object.entries(PERIODS).map(([value, { label }]) => ({ value, label })),
    { value: 'custom', label: 'From, to…' },
  ]
  const tools = (facets?.tools ?? []).map((tool) => ({ value: tool, label: tool }))
  const decisions = Object.entries(DECISION_LABELS).map(([value, label]) => ({ value, label }))
  const categories = CATEGORIES.map((value) => ({ value, label: CATEGORY_LABELS[value].label }))

  return (
    <search className={styles.filters} aria-label="Filters">
      <TextField
        className={styles.search}
        type="search"
        label="Search the log"
        hideLabel
        placeholder="Commands, paths or sites"
        maxLength={500}
        value={params.text ?? ''}
        onChange={(text) => select({ text })}
      />
      <Choice
        name="clientId"
        label="Client"
        any="Any client"
        options={clientOptions([...paired, ...(facets?.clients ?? [])])}
        params={params}
      />
      <Choice name="tool" label="Tool" any="Any tool" options={tools} params={params} />
      {!isSummary && (
        <>
          <Choice name="decision" label="Decision" any="Any decision" options={decisions} params={params} />
          <Choice name="category" label="Kind" any="Any kind" options={categories} params={params} />
        </>
      )}
      <Select
        label="Time"
        hideLabel
        value={params.period ?? ''}
        options={periods}
        onChange={(period) => choosePeriod(period, params)}
      />
      <Button variant="ghost" disabled={!isFiltered(filterOf(params))} onClick={clearFilter}>
        Clear
      </Button>
      {params.period === 'custom' && (
        <div className={styles.span}>
          <Moment name="since" label="From" params={params} />
          <Moment name="until" label="To" params={params} />
        </div>
      )}
    </search>
  )
}
