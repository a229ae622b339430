// Times, lengths and counts as people read them.

import { state } from './state.js';

const TRIGGERS = {
  manual: 'by hand',
  schedule: 'on schedule',
  dashboard: 'from the dashboard',
  fleet: 'in the fleet',
  row: 'as a row',
  dry_run: 'as a dry run',
};

/** @type {Intl.DateTimeFormatOptions} */
const TIME_PARTS = {
  weekday: 'short',
  day: 'numeric',
  month: 'short',
  hour: '2-digit',
  minute: '2-digit',
  timeZoneName: 'short',
};

/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/**
 * A time with its zone. That is the dashboard's machine's, as in reports and in the terminal.
 * @param {string} time
 * @param {string | null} zone
 */
export function formatTime(time, zone = null) {
  const date = new Date(time);
  const timeZone = zone ?? state.desk?.zone ?? 'UTC';
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';

  // Making a format takes far longer than using it.
  const key = `${timeZone} ${year}`;
  const format = formats.get(key) ?? new Intl.DateTimeFormat([], { ...TIME_PARTS, year, timeZone });
  formats.set(key, format);
  return format.format(date);
}

/** @param {number} ms */
export const formatDuration = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** Each trigger, with how a run that it started is said to have come about. */
export const triggers = new Map(Object.entries(TRIGGERS));
