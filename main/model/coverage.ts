/** Every place where the user gives a folder away says this first. The figures are the timeline's limits. */
export const NOT_COVERED =
  'You can undo its changes, except in files over 20 MB (2 MB if ignored) and in bulky ignored folders such as node_modules.'
