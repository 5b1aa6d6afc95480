#!/usr/bin/env node
import { main } from '../cli/program.ts';

// A reader such as `head` may leave early.
process.stdout.on('error', () => {});

void main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
