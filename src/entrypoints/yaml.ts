// A bundle of its own, loaded only for a task list in YAML. See tsup.config.ts.
export { isAlias, isMap, isSeq, parseDocument, stringify } from 'yaml';
