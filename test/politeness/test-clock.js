/** A clock that stands still while the store is at work, and otherwise jumps to the next timer. */
export class TestClock {
  #now = 1e9;
  #timers = new Set();
  #calls = new Set();

  now() {
    return this.#now;
  }

  after(ms, action) {
    const timer = { at: this.#now + Math.max(1, Math.ceil(ms)), action };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  /** For tests that have no timers. */
  skip(ms) {
    this.#now += ms;
  }

  /** `seam`, with calls that take no time on this clock. */
  instant(seam) {
    const call =
      (name) =>
      (...args) => {
        const result = seam[name](...args);
        const forget = () => this.#calls.delete(result);
        this.#calls.add(result);
        result.then(forget, forget);
        return result;
      };
    return new Proxy({}, { get: (_, name) => call(name) });
  }

  /** Lets time pass until `work` is done. */
  async run(work) {
    let done = false;
    const watched = work.finally(() => {
      done = true;
    });
    watched.catch(() => {});
    for (;;) {
      await new Promise(setImmediate);
      if (done) return watched;
      if (this.#calls.size > 0) await Promise.allSettled(this.#calls);
      else this.#jump();
    }
  }

  #jump() {
    if (this.#timers.size === 0) throw new Error('The work waits for something that will never come.');
    this.#now = Math.min(...[...this.#timers].map(({ at }) => at));
    for (const timer of [...this.#timers]) if (timer.at <= this.#now && this.#timers.delete(timer)) timer.action();
  }
}
