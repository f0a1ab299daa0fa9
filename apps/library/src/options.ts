import type { AllSettings, SettingKey } from '@trawl/core';

/** The library could only ignore these, which would hide a mistake. */
export const COMMAND_LINE_ONLY = ['seeds', 'detach', 'failOn', 'metricsPort', 'pushgateway', 'metricsFile'] as const;

/** The library prints nothing, so these have no effect on it. */
type TerminalSetting = 'json' | 'quiet' | 'verbose' | 'logFormat';

/** `handler` may be a function, so `CrawlOptions` declares it. */
type LeftOut = (typeof COMMAND_LINE_ONLY)[number] | TerminalSetting | 'handler';

type OneOrMore<T> = T | T[];

/** The settings that are given in another form than their parsed value suggests. */
interface SpecialInputs {
  rate: number | string;
  maxBytes: number | string;
  include: OneOrMore<string | RegExp>;
  exclude: OneOrMore<string | RegExp>;
  headers: Record<string, string>;
  extract: Record<string, string>;
}

/** A time may have a unit, `none` lifts a limit, and a repeatable setting takes one text or a list. */
type Input<Key extends SettingKey> = Key extends keyof SpecialInputs
  ? SpecialInputs[Key]
  : Key extends `${string}Ms`
    ? number | string
    : Key extends 'depth' | `max${string}`
      ? number | 'none'
      : AllSettings[Key] extends unknown[]
        ? OneOrMore<string>
        : NonNullable<AllSettings[Key]>;

/** `timeoutMs` is given as `timeout`, like its flag. */
type OptionName<Key> = Key extends `${infer Name}Ms` ? Name : Key;

/** `cookieJar: false` is another way to say `noCookieJar: true`. */
type Opposites = { [Key in SettingKey as Key extends `no${infer Name}` ? Uncapitalize<Name> : never]?: boolean };

/** Every row of the settings table that applies to the library. */
export type SettingOptions = { [Key in Exclude<SettingKey, LeftOut> as OptionName<Key>]?: Input<Key> } & Opposites;
