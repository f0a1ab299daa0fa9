import { type AllSettings, type Log, type LogLevel, printable } from '@trawl/core';

const LEVELS: LogLevel[] = ['debug', 'info', 'warn', 'error'];
const PREFIXES = { debug: '', info: '', warn: 'Warning: ', error: 'trawl: ' };

interface LiveLine {
  (text: string): void;
  clear(): void;
}

/** Everything that goes to stderr: logs as text or JSON, a live line on a terminal, and the summary. */
export class Terminal {
  #least = LEVELS.indexOf('info');
  #json: Record<LogLevel, (fields: object, message: string) => void> | undefined;
  #live: LiveLine | undefined;

  readonly log: Log = (level, message, fields = {}) => {
    if (LEVELS.indexOf(level) < this.#least) return;
    if (this.#json) this.#json[level](fields, message);
    else this.#write(PREFIXES[level] + printable(message));
  };

  get isLive(): boolean {
    return this.#live !== undefined;
  }

  async configure({ quiet, verbose, logFormat }: AllSettings): Promise<void> {
    this.#least = LEVELS.indexOf(quiet ? 'warn' : verbose ? 'debug' : 'info');
    if (logFormat === 'json') {
      const { default: pino } = await import('pino');
      const options = {
        level: 'debug',
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (level: string) => ({ level }) },
      };
      this.#json = pino(options, process.stderr);
    } else if (process.stderr.isTTY && process.env.TERM !== 'dumb' && !quiet) {
      // Hiding the cursor would install signal handlers that end the process.
      this.#live = (await import('log-update')).createLogUpdate(process.stderr, { showCursor: true });
    }
  }

  showLive(text: string): void {
    this.#live?.(text);
  }

  /** Several lines for a person, or one record for a log. */
  summary(lines: string[], fields: object): void {
    if (this.#least > LEVELS.indexOf('info')) return;
    if (this.#json) this.#json.info(fields, lines[0] ?? '');
    else this.#write(['', ...lines.map(printable)].join('\n'));
  }

  close(): void {
    this.#live?.clear();
  }

  #write(text: string): void {
    this.#live?.clear();
    process.stderr.write(`${text}\n`);
  }
}
