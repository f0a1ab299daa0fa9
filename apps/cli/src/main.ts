#!/usr/bin/env node
import { tuneRuntime } from './runtime.ts';

tuneRuntime();
// Loaded after the tuning, which only applies to code that is compiled later.
const { runProgram } = await import('./program.ts');
process.exitCode = await runProgram(process.argv.slice(2));
