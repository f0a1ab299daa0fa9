#!/usr/bin/env node
import { runProgram } from './program.ts';
import { tolerateClosedOutput } from './runtime.ts';

tolerateClosedOutput();
process.exitCode = await runProgram(process.argv.slice(2));
