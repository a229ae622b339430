// The front page: the inbox, and every routine.

import { action } from './clicks.js';
import { badge, card, link, make, muted, table } from './dom.js';
import { inboxCard } from './inbox.js';
import { progressLine, runButton } from './run_form.js';
import { routineAddress, runAddress, state } from './state.js';
import { askWhatToRecord } from './windows.js';
import { formatTime } from './words.js';

/** @typedef {import('./state.js').Routine} Routine */

/** A list that is longer gets a box to search it. */
const FEW_ROUTINES = 8;
const TROUBLES = ['invalid', 'needs you', 'failed', 'missed'];

const filter = { text: '', onlyTrouble: false };

/** @param {import('./state.js').Desk} desk */
export function frontPage(desk) {
  const isNew = desk.routines.length === 0;
  const inbox = isNew && desk.item_count === 0 ? null : inboxCard(desk);
  return [inbox, isNew ? welcomeCard() : routinesCard(desk.routines)];
}

/**
 * A good run does not make up for an earlier one that is still in doubt.
 * @param {Routine} routine
 */
export function healthOf({ problem, running, needs, last }) {
  if (problem !== null) return 'invalid';
  if (running.length > 0) return 'running';
  if (needs > 0) return 'needs you';
  if (last?.result === 'uncertain') return 'settled';
  return last?.result ?? 'not run';
}

/** @param {string} selector */
const recordButton = (selector) =>
  action(selector, { id: 'record', text: 'Record a routine' }, askWhatToRecord);

function welcomeCard() {
  return make(
    'section.card.empty',
    { id: 'welcome' },
    make('h2', {}, 'No routines yet'),
    make('p', {}, 'Do the job once while retread watches, and it appears here.'),
    recordButton('button.primary'),
    muted('To see how it works first, run “retread demo”.'),
  );
}

/** @param {Routine[]} routines */
function routinesCard(routines) {
  const isInTrouble = (/** @type {Routine} */ routine) => TROUBLES.includes(healthOf(routine));
  const isWanted = (/** @type {Routine} */ routine) =>
    `${routine.name} ${routine.goal ?? ''}`.toLowerCase().includes(filter.text) &&
    (!filter.onlyTrouble || isInTrouble(routine) || routine.running.length > 0);

  const isLong = routines.length > FEW_ROUTINES;
  const rows = (isLong ? routines.filter(isWanted) : routines).map(routineRow);
  const list = table('Routines', ['Health', 'Routine', 'Latest runs', 'Next run', ''], rows);
  list.classList.add('routines');
  return card(
    'routines',
    'Routines',
    recordButton('button'),
    isLong && filters(routines.filter(isInTrouble).length),
    list,
    rows.length === 0 && muted('No routine fits.'),
  );
}

/** @param {number} inTrouble */
function filters(inTrouble) {
  /** @param {(box: HTMLInputElement) => void} take */
  const changing = (take) => (/** @type {Event} */ event) => {
    take(/** @type {HTMLInputElement} */ (event.target));
    state.draw();
  };
  const search = make('input', {
    type: 'search',
    ariaLabel: 'Find a routine',
    placeholder: 'Find a routine',
    defaultValue: filter.text,
    oninput: changing((box) => (filter.text = box.value.trim().toLowerCase())),
  });
  const onlyTrouble = make('input', {
    type: 'checkbox',
    defaultChecked: filter.onlyTrouble,
    onchange: changing((box) => (filter.onlyTrouble = box.checked)),
  });
  const label = make('label', {}, onlyTrouble, ` Only those in trouble (${inTrouble})`);
  return make('div.filters', { id: 'routine-filters' }, search, label);
}

/**
 * Every row has the same height whatever it shows, so that none moves when a run begins.
 * @param {Routine} routine
 */
function routineRow(routine) {
  const { name, schedule, next, paused } = routine;
  const when = paused ? 'Paused' : next && formatTime(next);
  const scheduleLine = make(
    'p.muted.one-line',
    { title: schedule ?? '' },
    schedule ?? 'No schedule',
  );

  return make(
    'tr',
    { id: `routine ${name}` },
    make('td', {}, badge(healthOf(routine))),
    make(
      'td',
      {},
      make('div.name.one-line', {}, link(routineAddress(name), name)),
      statusLine(routine),
    ),
    make('td', {}, latestRuns(routine)),
    make('td', {}, make('div.one-line', {}, when), scheduleLine),
    make('td', {}, runButton(routine)),
  );
}

/**
 * What stands below a routine's name: its progress, what is wrong, or else its goal.
 * @param {Routine} routine
 */
function statusLine({ name, running, problem, needs, last, goal }) {
  if (running.length > 0) return make('div.status', {}, progressLine(name, running[0]));

  const hasTrouble =
    last && (TROUBLES.includes(last.result) || (last.result === 'uncertain' && needs > 0));
  const trouble = hasTrouble ? last.summary : null;
  const text = problem?.split('\n')[0] ?? trouble ?? goal ?? '';
  return make('div.status', {}, make('p.muted.one-line', { title: text }, text));
}

/** @param {Routine} routine */
function latestRuns({ name, recent, last }) {
  if (!last) return null;
  const marks = recent.toReversed().map((result) => make(`span.${result}`, { title: result }));
  const ariaLabel = `Latest runs, oldest first: ${recent.toReversed().join(', ')}`;
  const title = `The last run: ${formatTime(last.began)}`;
  return make(
    'div',
    {},
    make('div.strip', { role: 'img', ariaLabel }, ...marks),
    make('a.muted', { href: runAddress(name, last.id), title }, 'Last report'),
  );
}
