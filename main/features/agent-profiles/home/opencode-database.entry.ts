// The thread that reads a database which a run has written, so that a bad one cannot hold main up.
import { serve } from '../../../lib/worker-link.ts'
import * as database from './opencode-database.ts'

serve<typeof database>({ ...database })
