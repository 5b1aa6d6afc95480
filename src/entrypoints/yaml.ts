// A bundle of its own, loaded only for a task list in YAML or a TAP report. See tsup.config.ts.
export * from 'yaml';
