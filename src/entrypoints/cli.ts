#!/usr/bin/env node
import '../cli/require-node.ts';
import { main } from '../cli/program.ts';
import { FAMILIES, GROUPS, OVERVIEW, RARE } from '../commands/table.ts';

// A reader such as `head` may leave early.
process.stdout.on('error', () => {});

void main({ groups: GROUPS, rare: RARE, families: FAMILIES, overview: OVERVIEW }, process.argv.slice(2)).then(
  (code) => {
    process.exitCode = code;
  },
);
