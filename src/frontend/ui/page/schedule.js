// A routine's schedule: showing it, pausing it and changing it.

import { action } from './clicks.js';
import { field, input, openForm } from './dialog.js';
import { card, make, muted } from './dom.js';
import { get, messageOf, post, routinePath } from './server.js';
import { state } from './state.js';
import { toast } from './toasts.js';
import { formatTime } from './words.js';

/**
 * @typedef {object} Schedule
 * @property {string} cron
 * @property {string | null} zone
 * @property {boolean} paused
 * @property {string} words
 * @property {string[]} next
 */

/** @param {Schedule} schedule */
const nextRuns = ({ next, zone }) =>
  `Next: ${next.map((time) => formatTime(time, zone)).join(' · ')}`;

/**
 * @param {string} name
 * @param {Schedule | null} schedule
 */
export function scheduleCard(name, schedule) {
  const text = schedule ? 'Change' : 'Add a schedule';
  const change = action('button', { id: 'change-schedule', text }, () =>
    askForTimes(name, schedule),
  );
  if (!schedule)
    return card('schedule', 'Schedule', change, muted('It runs only when it is started.'));

  const { paused } = schedule;
  const pause = action('button', { id: 'pause', text: paused ? 'Resume' : 'Pause' }, () =>
    save(name, 'pause', !paused, paused ? 'Resumed, from its next time on.' : 'Paused.'),
  );
  return card(
    'schedule',
    'Schedule',
    make('div.buttons', {}, pause, change),
    make('p', {}, schedule.words),
    muted(
      paused ? 'Paused. Its times pass with no run, and are not made up for.' : nextRuns(schedule),
    ),
  );
}

/**
 * @param {string} name
 * @param {string} route
 * @param {unknown} body
 * @param {string} words
 */
async function save(name, route, body, words) {
  const { needs_sync: needsSync } = await post(`${routinePath(name)}/${route}`, body);
  if (needsSync)
    toast({ text: 'Saved in the file. The fleet follows after “retread sync”.', tone: 'missed' });
  else toast({ text: words });
}

/**
 * @param {string} name
 * @param {Schedule | null} schedule
 */
function askForTimes(name, schedule) {
  const cron = input({ value: schedule?.cron ?? '0 8 * * MON-FRI', spellcheck: false });
  const zone = input({ value: schedule?.zone ?? '', placeholder: state.desk?.zone });
  const times = () => ({ cron: cron.value, zone: zone.value });

  const meaning = make('p.message.meaning', { ariaLive: 'polite' });
  const explain = async () => {
    const asked = JSON.stringify(times());
    const words = await get('schedule', times()).then(
      (tried) => `${tried.words}\n${nextRuns(tried)}`,
      messageOf,
    );
    if (asked === JSON.stringify(times())) meaning.textContent = words;
  };
  cron.oninput = zone.oninput = explain;
  explain();

  /** @type {[string, () => Promise<unknown>][]} */
  const buttons = [['Save', () => save(name, 'schedule', times(), 'The schedule is saved.')]];
  if (schedule)
    buttons.push(['Remove it', () => save(name, 'schedule', null, 'The schedule is removed.')]);

  const help =
    'Minute, hour, day, month and weekday, as in a crontab. Or @hourly, @daily, @weekly.';
  const content = [field('When', cron, help), field('Time zone', zone), meaning];
  openForm({ title: `Schedule of ${name}`, content, buttons });
}
