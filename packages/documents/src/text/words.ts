/** Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー]+|([\p{sc=Thai}\p{sc=Lao}\p{sc=Myanmar}\p{sc=Khmer}]+)/gu;
const MAY_BE_UNSPACED = /[\u0e00-\u109f\u1780-\u17ff\u3040-\ud87f]/;
const SPACE = 0x20;
const IDEOGRAPHS_PER_WORD = 2;
const LETTERS_PER_WORD = 4;

/** Text without spaces counts by the mean length of its words, since `Intl.Segmenter` costs more than the conversion. */
export function countWords(text: string): number {
  if (!MAY_BE_UNSPACED.test(text)) return countRuns(text);
  let words = 0;
  const spaced = text.replace(UNSPACED, (run: string, letters?: string) => {
    words += Math.ceil(run.length / (letters ? LETTERS_PER_WORD : IDEOGRAPHS_PER_WORD));
    return ' ';
  });
  return words + countRuns(spaced.replace(/[\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]/g, ' '));
}

function countRuns(text: string): number {
  let runs = 0;
  let wasInRun = 0;
  for (let index = 0; index < text.length; index++) {
    // It is 1 for any character after the space. A branch would be mispredicted at each word.
    const isInRun = (SPACE - text.charCodeAt(index)) >>> 31;
    runs += isInRun & ~wasInRun;
    wasInRun = isInRun;
  }
  return runs;
}
