// How a request reads while no call is waiting for its answer.
import { type Block, CHOICE_LABELS, type Choice, type Request } from '../../model/request.ts'

type Wording = Pick<Request, 'blocks' | 'choices'>

const NOBODY_WAITS: Block = {
  kind: 'warning',
  text: 'Nobody is waiting for this any more. If you allow it, the client is told, and it happens when the client tries again.',
}
const RUN_AS_JOB: Choice = {
  id: 'job',
  label: CHOICE_LABELS.job,
  hint: 'Starts it now, once, even if the client sends it again. It shows under Activity.',
}

/** The offer to run it stays when a call comes back, so that no button goes from under the pointer. */
export function lateWording(
  asked: Wording,
  { isWaitedFor, canRun }: { isWaitedFor: boolean; canRun: boolean },
): Wording {
  return {
    blocks: isWaitedFor ? asked.blocks : [NOBODY_WAITS, ...asked.blocks],
    choices: canRun ? [...asked.choices, RUN_AS_JOB] : asked.choices,
  }
}
