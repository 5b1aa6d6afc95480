// A bundle of its own, loaded only for a plan or a checklist. See tsup.config.ts.
export { Lexer } from 'marked';
