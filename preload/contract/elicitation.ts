// The form of a request in which a child server asks the user something.

export type FormValue = string | number | boolean | string[]

export interface FormField {
  name: string
  /** An `array` is any number of its options. */
  type: 'string' | 'number' | 'integer' | 'boolean' | 'array'
  label: string
  description?: string
  isRequired: boolean
  initial?: FormValue
  format?: string
  options?: readonly { value: string; label: string }[]
  /** The bounds of a number, of a text's length or of the number of choices. */
  least?: number
  most?: number
}

/** The answer's `form` has the values by their fields' names. A number may be given as it was typed. */
export interface ElicitationForm {
  fields: readonly FormField[]
}
