// A bundle of its own, which only text that is about to be shown loads.
export { rules } from '@secretlint/secretlint-rule-preset-recommend';
