const { charCodeAt } = String.prototype;

/**
 * As `text.charCodeAt(index)`, for hot loops. A page's strings have more inner forms than V8's caches hold, so it would
 * look the method up again for each character. For the same reason, such a loop reads `length` once.
 */
export function codeAt(text: string, index: number): number {
  return charCodeAt.call(text, index);
}
