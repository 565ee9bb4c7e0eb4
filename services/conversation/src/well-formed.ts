import { withoutLoneSurrogates } from "@toolyard/core";

/** A copy in which each lone surrogate, in a key or a value, is U+FFFD. The API refuses a body that holds one. */
export function wellFormed<T extends object>(value: T): T {
  return JSON.parse(withoutLoneSurrogates(JSON.stringify(value)));
}
