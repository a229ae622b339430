// A routine's own page: what needs a person, its schedule, steps, history, heals and keys.

import { action } from './clicks.js';
import { badge, card, link, make, muted, table } from './dom.js';
import { healthOf } from './front.js';
import { inboxCard, sides } from './inbox.js';
import { progressLine, runButton } from './run_form.js';
import { scheduleCard } from './schedule.js';
import { get, post, routinePath } from './server.js';
import { askForSheet } from './sheet.js';
import { go, runAddress, state } from './state.js';
import { fixButton } from './windows.js';
import { count, formatDuration, formatTime, triggers } from './words.js';

/** @typedef {import('./state.js').Run} Run */
/** @typedef {{ goal: string, depth: number, is_else: boolean, changes_data: boolean }} Step */
/** @typedef {{ list: string, profile: string | null, key: string, is_uncertain: boolean }} Key */
/** @typedef {{ routine: string, step: number, variant: number, goal: string }} StepOfHeal */

/**
 * @template Row
 * @typedef {{ total: number, page: number, pages: number, rows: Row[] }} Paged
 */

/**
 * @typedef {object} About
 * @property {string} file
 * @property {Step[]} steps
 * @property {unknown[]} inputs
 * @property {import('./schedule.js').Schedule | null} schedule
 * @property {(import('./inbox.js').Heal & StepOfHeal)[]} found_by_agent
 */

/** @typedef {{ about: About | null, runs: Paged<Run> & { plot: Run[] }, keys: Paged<Key> }} Details */
/** @typedef {Record<string, string | number | null>} Query */

const RESULTS = ['passed', 'healed', 'failed', 'uncertain', 'missed', 'running'];
const TALLEST_BAR_PERCENT = 96;

/**
 * The filters and pages that a person has chosen, and for which routine.
 * @type {{ name: string | null, runs: Query, keys: Query }}
 */
let chosen = { name: null, runs: {}, keys: {} };

/**
 * @param {string} name
 * @returns {Promise<Details>}
 */
export async function loadRoutinePage(name) {
  if (chosen.name !== name) chosen = { name, runs: {}, keys: {} };
  const path = routinePath(name);
  const [about, runs, keys] = await Promise.all([
    get(path),
    get(`${path}/runs`, chosen.runs),
    get(`${path}/keys`, chosen.keys),
  ]);
  return { about, runs, keys };
}

/**
 * @param {import('./state.js').Desk} desk
 * @param {string} name
 */
export function routinePage(desk, name) {
  if (!state.details) return [];
  const { about, runs, keys } = state.details;
  return [
    heading(name, desk.routines.at(0), about),
    desk.item_count > 0 && inboxCard(desk),
    about && scheduleCard(name, about.schedule),
    about && stepsCard(about),
    historyCard(name, runs),
    about && about.found_by_agent.length > 0 && agentCard(about.found_by_agent),
    (keys.total > 0 || Boolean(chosen.keys.text)) && keysCard(keys),
  ];
}

/**
 * @param {string} name
 * @param {import('./state.js').Routine | undefined} routine
 * @param {About | null} about
 */
function heading(name, routine, about) {
  const health = routine && badge(healthOf(routine));
  const title = make('h2.title', { id: 'title', tabIndex: -1 }, `${name} `, health);
  const back = muted(link('/', 'All routines'));
  if (!routine) {
    return make('section', { id: 'heading' }, back, title, muted('It has no file in routines/.'));
  }

  const sheet = { id: 'sheet', text: 'Run a sheet', isOff: routine.running.length > 0 };
  const buttons = make(
    'div.buttons',
    {},
    runButton(routine),
    about && about.inputs.length > 0 && action('button', sheet, () => askForSheet(name)),
    about && routine.last && fixButton(name, routine.last),
  );
  return make(
    'section',
    { id: 'heading' },
    back,
    make('div.between', {}, title, buttons),
    make('p', {}, routine.goal),
    ...routine.running.map((run) => progressLine(name, run)),
  );
}

/** @param {About} about */
function stepsCard({ steps, file }) {
  const items = steps.map(({ goal, depth, is_else: isElse, changes_data: changesData }) => {
    const words = make(
      'span',
      { style: `margin-left: ${depth * 1.4}em` },
      isElse && 'Otherwise: ',
      goal,
    );
    return make('li', {}, words, changesData && ' ', changesData && badge('may change data'));
  });
  return card('steps', 'Steps', muted(file), make('ol.steps', {}, ...items));
}

/** @param {About['found_by_agent']} heals */
function agentCard(heals) {
  const articles = heals.map((heal) => {
    const { routine, step, variant, after, goal } = heal;
    const forget = () => post('heals', { routine, step, variant, after, accept: false });
    const button = action(
      'button',
      { id: `forget ${routine} ${step}`, text: 'Work it out afresh' },
      forget,
    );
    const title = make('div.between', {}, make('h3', {}, goal), button);
    return make('article.item', {}, title, sides(heal, 'Replayed with no model'));
  });
  return card('agent', 'Worked out by the agent', null, ...articles);
}

/**
 * A control that narrows a list. A new choice starts again at the first page.
 * @param {string} selector
 * @param {Query} query
 * @param {string} name
 * @param {object} properties
 * @param {Node[]} options
 */
function narrowing(selector, query, name, properties, ...options) {
  const oninput = (/** @type {Event} */ event) => {
    query[name] = /** @type {HTMLInputElement} */ (event.target).value || null;
    query.page = 0;
    state.refresh();
  };
  return make(selector, { ...properties, defaultValue: query[name] ?? '', oninput }, ...options);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {[string, string][]} choices Each value with its words.
 */
function runMenu(name, label, choices) {
  const options = [['', `Any ${label.toLowerCase()}`], ...choices].map(([value, text]) =>
    make('option', { value, defaultSelected: value === (chosen.runs[name] ?? '') }, text),
  );
  return narrowing('select', chosen.runs, name, { ariaLabel: label }, ...options);
}

/**
 * @param {Query} query
 * @param {string} label
 */
const searchBox = (query, label) =>
  narrowing('input', query, 'text', { type: 'search', ariaLabel: label, placeholder: label });

/**
 * @param {string} noun
 * @param {Query} query
 * @param {Paged<unknown>} list
 */
function pager(noun, query, { total, page, pages }) {
  /**
   * @param {string} text
   * @param {number} to
   */
  const turn = (text, to) => {
    const isThere = to >= 0 && to < pages;
    const onclick = () => {
      if (isThere) query.page = to;
      state.refresh();
    };
    const ariaLabel = `${text} page of ${noun}s`;
    return make(
      'button.repeats',
      { ariaLabel, ariaDisabled: isThere ? null : 'true', onclick },
      text,
    );
  };
  const buttons = make('div.buttons', {}, turn('Previous', page - 1), turn('Next', page + 1));
  const words =
    pages > 1 ? `${count(total, noun)}, page ${page + 1} of ${pages}` : count(total, noun);
  return make('div.between', { id: `${noun}-pager` }, muted(words), pages > 1 && buttons);
}

/**
 * @param {string} name
 * @param {Details['runs']} runs
 */
function historyCard(name, runs) {
  const filters = make(
    'div.filters',
    { id: `filters ${name}` },
    searchBox(chosen.runs, 'Find an input or an error'),
    runMenu(
      'result',
      'Result',
      RESULTS.map((result) => [result, result]),
    ),
    runMenu(
      'trigger',
      'Start',
      [...triggers].filter(([trigger]) => trigger !== 'row'),
    ),
    narrowing('input', chosen.runs, 'day', { type: 'date', ariaLabel: 'Day', max: '9999-12-31' }),
  );
  const rows = runs.rows.map((run) => runRow(name, run));
  const list = table('History', ['Result', 'Began', 'Took', 'Note', ''], rows);
  list.classList.add('history');

  const plot = runs.plot.length > 1 && durations(name, runs.plot);
  return card(
    'history',
    'History',
    null,
    filters,
    plot,
    rows.length > 0 && list,
    pager('run', chosen.runs, runs),
  );
}

/**
 * @param {string} name
 * @param {Run[]} runs
 */
function durations(name, runs) {
  const longestMs = Math.max(1, ...runs.map((run) => run.ms));
  const bars = runs.toReversed().map((run) =>
    make(`span.${run.result}`, {
      style: `height: ${(TALLEST_BAR_PERCENT * run.ms) / longestMs}%`,
      title: `${formatTime(run.began)}: ${formatDuration(run.ms)}`,
      onclick: () => go(runAddress(name, run.id)),
    }),
  );
  const caption = `How long the last ${runs.length} took, oldest first. The longest took ${formatDuration(longestMs)}.`;
  return make(
    'div',
    {},
    muted(caption),
    make('div.plot', { role: 'img', ariaLabel: caption }, ...bars),
  );
}

/**
 * @param {string} name
 * @param {Run} run
 */
function runRow(name, run) {
  const inputs = Object.entries(run.inputs ?? {}).map(([input, value]) => `${input}: ${value}`);
  const how = `${run.is_batch ? 'A batch, ' : ''}${triggers.get(run.trigger)}`;
  return make(
    'tr',
    { id: `run-row ${run.id}` },
    make('td', {}, badge(run.result)),
    make('td.when', {}, formatTime(run.began), muted(how)),
    make('td.time', {}, run.ms > 0 && formatDuration(run.ms)),
    make(
      'td.wide',
      {},
      run.summary && make('p', {}, run.summary),
      inputs.length > 0 && make('p.muted.two-lines', {}, inputs.join(' · ')),
      run.settled.length > 0 && muted(`Settled: ${run.settled.join(', ')}`),
    ),
    make('td', {}, link(runAddress(name, run.id), 'Report')),
  );
}

/** @param {Paged<Key>} keys */
function keysCard(keys) {
  const rows = keys.rows.map(({ list, profile, key, is_uncertain: isUncertain }) =>
    make(
      'tr',
      {},
      make('td', {}, badge(isUncertain ? 'uncertain' : 'done')),
      make('td.wide', {}, key, muted(profile ? `${list}, as ${profile}` : list)),
    ),
  );
  const filters = make(
    'div.filters',
    { id: `key-filters ${chosen.name}` },
    searchBox(chosen.keys, 'Find a key'),
  );
  const about = muted('No run sends these rows again.');
  return card(
    'keys',
    'Keys',
    about,
    filters,
    table('Keys', ['State', 'Key'], rows),
    pager('key', chosen.keys, keys),
  );
}
