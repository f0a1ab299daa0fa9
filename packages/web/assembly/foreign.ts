// AssemblyScript. Follows inline SVG and MathML, in which `<title>`, `<style>` and `<script>` are ordinary elements.
import { lookUp } from './names';
import { END_LEAVES_FOREIGN, FOREIGN_ROOT, HOLDS_HTML, START_LEAVES_FOREIGN } from './protocol';

const MAX_DEPTH = 64;
/** The hashes of the open foreign elements' names. */
const stack = memory.data(MAX_DEPTH * 8, 8);
let depth = 0;

export function resetForeign(): void {
  depth = 0;
}

export function insideForeign(): bool {
  return depth > 0;
}

function foreignRulesApply(): bool {
  return depth > 0 && !(lookUp(load<u64>(stack + (depth - 1) * 8)).traits & HOLDS_HTML);
}

function leave(): void {
  while (foreignRulesApply()) depth--;
}

/** Notes a start tag, and says whether its element is foreign. */
export function noteStart(hash: u64, traits: u32, selfClosing: bool): bool {
  if (traits & START_LEAVES_FOREIGN) leave();
  if (!(traits & FOREIGN_ROOT) && !foreignRulesApply()) return false;
  if (!selfClosing && depth < MAX_DEPTH) store<u64>(stack + depth++ * 8, hash);
  return true;
}

export function noteEnd(hash: u64, traits: u32): void {
  for (let level = depth - 1; level >= 0; level--) {
    if (load<u64>(stack + level * 8) === hash) {
      depth = level;
      return;
    }
  }
  if (traits & END_LEAVES_FOREIGN) leave();
}
