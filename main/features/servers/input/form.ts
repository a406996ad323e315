// An elicitation's schema as the fields of a form, and the check of what the user has filled in.
import { z } from 'zod'
import type { FormField, FormValue } from '../../../../preload/contract/elicitation.ts'
import { Failure } from '../../../model/failure.ts'

const MOST_FIELDS = 50

const titled = z.array(z.object({ const: z.string(), title: z.string() })).optional()
const choices = { enum: z.array(z.string()).optional(), oneOf: titled, anyOf: titled }
const bound = z.number().optional()
const propertySchema = z.object({
  ...choices,
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: z.string().optional(),
  description: z.string().optional(),
  default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).optional(),
  format: z.string().optional(),
  enumNames: z.array(z.string()).optional(),
  items: z.object(choices).optional(),
  ...{ minimum: bound, maximum: bound, minLength: bound, maxLength: bound, minItems: bound, maxItems: bound },
})
const formSchema = z.object({
  properties: z.record(z.string(), propertySchema),
  required: z.array(z.string()).default([]),
})

const FORMATS = new Map<string | undefined, [z.ZodType, string]>([
  ['email', [z.email(), 'an email address']],
  ['uri', [z.url(), 'an address, such as https://example.com']],
  ['date', [z.iso.date(), 'a date, such as 2030-01-31']],
  ['date-time', [z.iso.datetime({ offset: true }), 'a time, such as 2030-01-31T09:00:00Z']],
])

export function fieldsOf(requestedSchema: unknown): FormField[] {
  const { data } = formSchema.safeParse(requestedSchema)
  const properties = Object.entries(data?.properties ?? {})
  if (!data || properties.length > MOST_FIELDS)
    throw new Failure('invalid_input', `A form can have ${MOST_FIELDS} fields, none of them nested.`)
  return properties.map(([name, property]) => {
    const { enum: values, oneOf, anyOf } = property.items ?? property
    const options =
      (oneOf ?? anyOf)?.map((option) => ({ value: option.const, label: option.title })) ??
      values?.map((value, index) => ({ value, label: property.enumNames?.[index] ?? value }))
    return {
      name,
      type: property.type,
      label: property.title ?? name,
      description: property.description,
      isRequired: data.required.includes(name),
      initial: property.default,
      format: property.format,
      options,
      least: property.minimum ?? property.minLength ?? property.minItems,
      most: property.maximum ?? property.maxLength ?? property.maxItems,
    }
  })
}

/** Throws a Failure that names the first faulty field. A field that is left empty is not sent. */
export function readForm(fields: readonly FormField[], form: unknown): Record<string, FormValue> {
  // The terminal has no form, so its answer sends the defaults.
  const typed = z.record(z.string(), z.unknown()).safeParse(form).data
  const entries = fields.flatMap((field) => {
    const given = typed ? typed[field.name] : field.initial
    const isEmpty = given === undefined || given === '' || (Array.isArray(given) && given.length === 0)
    if (isEmpty && field.isRequired) throw faulty(field, 'needs an answer')
    return isEmpty ? [] : [[field.name, readValue(field, given)]]
  })
  return Object.fromEntries(entries)
}

function readValue(field: FormField, given: unknown): FormValue {
  const { type, options, format, least = Number.NEGATIVE_INFINITY, most = Number.POSITIVE_INFINITY } = field
  const within = (size: number, unit: string): void => {
    if (size < least) throw faulty(field, `must be at least ${least}${unit}`)
    if (size > most) throw faulty(field, `must be at most ${most}${unit}`)
  }
  if (type === 'boolean') return given === true
  if (type === 'number' || type === 'integer') {
    const number = String(given).trim() === '' ? Number.NaN : Number(given)
    if (!(type === 'integer' ? Number.isInteger(number) : Number.isFinite(number)))
      throw faulty(field, type === 'integer' ? 'must be a whole number' : 'must be a number, such as 1.5')
    within(number, '')
    return number
  }
  const texts = [given].flat().map(String)
  if (options && !texts.every((text) => options.some(({ value }) => value === text)))
    throw faulty(field, 'must be one of its choices')
  if (type === 'array') {
    within(texts.length, ' choices')
    return texts
  }
  const [schema, example] = FORMATS.get(format) ?? []
  if (schema?.safeParse(given).success === false) throw faulty(field, `must be ${example}`)
  within([...String(given)].length, ' characters long')
  return String(given)
}

function faulty({ label }: FormField, fault: string): Failure {
  return new Failure('invalid_input', `“${label.slice(0, 100)}” ${fault}.`)
}
