export type OnboardingState = Record<never, never>
export type OnboardingTopics = Record<never, never>
export const onboardingCommands = {}
