// The dashboard's page. It polls the server, and draws a region again when its data has changed.
// Everything from a routine or a site goes into the document as text, never as HTML.

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} state
 * @property {string} trigger
 * @property {string} began
 * @property {number} ms
 * @property {number} healed
 * @property {string} summary
 * @property {number} reached The number of the last step that has ended.
 */

/** @typedef {{ name: string, value: string | null, description: string | null }} Input */

/**
 * @typedef {object} Routine
 * @property {string} name
 * @property {string | null} goal
 * @property {string | null} problem Why its file is invalid.
 * @property {string | null} schedule
 * @property {string | null} next
 * @property {Input[]} inputs
 * @property {string[]} steps Each step's goal.
 * @property {Run[]} runs Newest first.
 */

/** @typedef {{ daemon: boolean, routines: Routine[] }} Overview */

/**
 * @typedef {object} Heal
 * @property {string} routine
 * @property {number} step
 * @property {number} variant
 * @property {string} goal
 * @property {string} before
 * @property {string[]} after
 * @property {string} reasons
 * @property {string} proof
 */

/** @typedef {Node | string | null} Child */

/** Often enough that a run's progress looks live. */
const REFRESH_MS = 700;
/** Nobody is watching a hidden tab. */
const HIDDEN_REFRESH_MS = 7000;

const RUNS_IN_STRIP = 12;
const RUNS_IN_TABLE = 12;
const TALLEST_BAR_PERCENT = 96;

/** The name of the routine whose history is shown. */
let selectedName = '';

/** The runs and steps at the time that the heals were last fetched. */
let healsVersion = '';

/**
 * The data that each region was last drawn from, as JSON.
 * @type {Map<string, string>}
 */
const drawnFrom = new Map();

const dialog = /** @type {HTMLDialogElement} */ (byId('dialog'));

// Elements

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes an element. Children that are null or empty are left out.
 * @param {string} selector A tag with its classes, such as `td.wide.muted`.
 * @param {object} properties
 * @param {Child[]} children
 */
function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);

  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {string} text */
function muted(text) {
  return make('p.muted', {}, text);
}

/** @param {string} state */
function badge(state) {
  return make(`span.badge.${state.replace(' ', '-')}`, {}, state);
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
function card(title, ...content) {
  return make('section.card', {}, make('h2', {}, title), ...content);
}

/**
 * @param {string} title
 * @param {string[]} columns
 * @param {Node[]} rows
 */
function table(title, columns, rows) {
  const headings = columns.map((column) => make('th', {}, column));
  const head = make('thead', {}, make('tr', {}, ...headings));
  return make('table', { ariaLabel: title }, head, make('tbody', {}, ...rows));
}

/**
 * @param {string} title
 * @param {Node} content
 */
function showDialog(title, content) {
  const close = make('button', { onclick: () => dialog.close() }, 'Close');
  const header = make('div.between', {}, make('h2', {}, title), close);

  dialog.ariaLabel = title;
  dialog.replaceChildren(header, content);
  dialog.showModal();
}

// Wording

/** @param {number} ms */
function formatDuration(ms) {
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** @param {string} time */
function formatTime(time) {
  return new Date(time).toLocaleString([], {
    weekday: 'short',
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
  });
}

/**
 * How a run ended, as the word on its badge and the class that colours it.
 * @param {Run} run
 */
function resultOf(run) {
  return run.state === 'passed' && run.healed ? 'healed' : run.state;
}

/** @param {Routine} routine */
function healthOf(routine) {
  if (routine.problem) return 'invalid';
  if (runInProgress(routine)) return 'running';
  if (routine.runs.length === 0) return 'not run';
  return resultOf(routine.runs[0]);
}

/** @param {Routine} routine */
function runInProgress(routine) {
  return routine.runs.find((run) => run.state === 'running');
}

/** @param {Routine} routine */
function endedRuns(routine) {
  return routine.runs.filter((run) => run.state !== 'running');
}

/** @param {Overview} overview */
function daemonStatus({ daemon, routines }) {
  if (daemon) return 'The daemon is running';

  const hasSchedules = routines.some((routine) => routine.schedule);
  return hasSchedules ? 'The daemon is not running, so nothing runs on schedule' : '';
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

// Calls to the server

/**
 * Sends a GET, or a POST if there is a body. Throws with the server's words if it refuses.
 * @param {string} path
 * @param {object} [body]
 */
async function callApi(path, body) {
  const response = await fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: {
      authorization: `Bearer ${sessionStorage.token}`,
      'content-type': 'application/json',
    },
    body: body && JSON.stringify(body),
  });

  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} path */
async function getJson(path) {
  const response = await callApi(path);
  return response.json();
}

/**
 * Does what a person asked for, and shows why if that fails.
 * @param {() => Promise<unknown>} action
 */
async function attempt(action) {
  try {
    await action();
    byId('notice').textContent = '';
  } catch (error) {
    byId('notice').textContent = messageOf(error);
  }
  await refresh();
}

/**
 * @param {Routine} routine
 * @param {Run} run
 */
function showReport(routine, run) {
  return attempt(async () => {
    const response = await callApi(`report/${encodeURIComponent(routine.name)}/${run.id}`);
    const srcdoc = await response.text();
    showDialog('Report', make('iframe', { title: 'Report', sandbox: '', srcdoc }));
  });
}

/**
 * @param {Routine} routine
 * @param {object} inputs
 */
function startRun(routine, inputs) {
  selectedName = routine.name;
  return attempt(() => callApi('run', { routine: routine.name, inputs }));
}

/**
 * @param {Heal} heal
 * @param {'Accept' | 'Reject'} decision
 */
function reviewHeal({ routine, step, variant, after }, decision) {
  return attempt(async () => {
    try {
      await callApi('heals', { routine, step, variant, after, accept: decision === 'Accept' });
    } finally {
      // Even a refusal means that the list on show is out of date.
      healsVersion = '';
    }
  });
}

// The routines

/** @param {Routine[]} routines */
function routinesCard(routines) {
  if (routines.length === 0) return welcomeCard();

  const columns = ['Health', 'Routine', 'Latest runs', 'Next run', ''];
  return card('Routines', table('Routines', columns, routines.map(routineRow)));
}

function welcomeCard() {
  const welcome = card(
    'No routines yet',
    make('p', {}, 'Do the job once while retread watches, and it appears here.'),
    make('code', {}, 'retread record https://example.com --output routines/mine.yaml'),
    muted('To see how it works first, run “retread demo”.'),
  );
  welcome.classList.add('empty');
  return welcome;
}

/** @param {Routine} routine */
function routineRow(routine) {
  const nextRun = routine.next ? formatTime(routine.next) : muted('No schedule');
  const schedule = routine.schedule && muted(routine.schedule);

  return make(
    'tr',
    {},
    make('td', {}, badge(healthOf(routine))),
    make('td.wide', {}, nameButton(routine), statusLine(routine)),
    make('td', {}, latestRunsStrip(routine)),
    make('td.when', {}, nextRun, schedule),
    make('td', {}, runButton(routine)),
  );
}

/** @param {Routine} routine */
function nameButton({ name }) {
  const onclick = () => {
    selectedName = name;
    refresh();
  };
  const ariaPressed = String(name === selectedName);
  return make('button.name', { id: `name ${name}`, ariaPressed, onclick }, name);
}

/**
 * What stands below a routine's name: its progress, what is wrong, or else its goal.
 * @param {Routine} routine
 */
function statusLine(routine) {
  const { steps, problem, runs, goal } = routine;

  const running = runInProgress(routine);
  if (running) {
    const currentStep = muted(steps[running.reached] ?? 'Finishing');
    const properties = { value: running.reached, max: steps.length, ariaLabel: 'Progress' };
    return make('div', {}, currentStep, make('progress', properties));
  }

  if (problem) return muted(problem);
  if (['failed', 'uncertain'].includes(healthOf(routine))) return muted(runs[0].summary);
  return muted(goal ?? '');
}

/** @param {Routine} routine */
function latestRunsStrip(routine) {
  const oldestFirst = routine.runs.slice(0, RUNS_IN_STRIP).reverse();
  const marks = oldestFirst.map((run) =>
    make(`span.${resultOf(run)}`, { title: `${formatTime(run.began)}: ${run.state}` }),
  );
  return make('div.strip', {}, ...marks);
}

/** @param {Routine} routine */
function runButton(routine) {
  const onclick = () => {
    if (routine.inputs.length > 0) askForInputs(routine);
    else startRun(routine, {});
  };
  const disabled = Boolean(routine.problem);
  return make('button', { id: `run ${routine.name}`, disabled, onclick }, 'Run now');
}

/** @param {Routine} routine */
function askForInputs(routine) {
  const fields = routine.inputs.map(inputField);
  const start = make('button.primary', {}, 'Start');
  const form = /** @type {HTMLFormElement} */ (make('form', {}, ...fields, start));

  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    startRun(routine, Object.fromEntries(new FormData(form)));
  };

  showDialog(`Run ${routine.name}`, form);
  form.querySelector('input')?.focus();
}

/** @param {Input} input */
function inputField({ name, value, description }) {
  const field = make('input', { name, value: value ?? '', required: value === null });
  return make('label', {}, name, field, description && muted(description));
}

// The selected routine's history

/** @param {Routine} routine */
function historyCard(routine) {
  const title = `History of ${routine.name}`;
  const runs = endedRuns(routine);
  if (runs.length === 0) return card(title, muted('No run has ended yet.'));

  const longestMs = Math.max(1, ...runs.map((run) => run.ms));
  const caption = muted(`Duration, oldest first. The longest took ${formatDuration(longestMs)}.`);
  const bars = runs.map((run) => durationBar(routine, run, longestMs)).reverse();
  const ariaLabel = `Durations of the last ${runs.length} runs`;
  const plot = make('div.plot', { role: 'img', ariaLabel }, ...bars);

  const columns = ['Result', 'Began', 'By', 'Took', 'Note', ''];
  const rows = runs.slice(0, RUNS_IN_TABLE).map((run) => runRow(routine, run));
  return card(title, caption, plot, table('History', columns, rows));
}

/**
 * @param {Routine} routine
 * @param {Run} run
 * @param {number} longestMs
 */
function durationBar(routine, run, longestMs) {
  return make(`span.${resultOf(run)}`, {
    style: `height: ${(TALLEST_BAR_PERCENT * run.ms) / longestMs}%`,
    title: `${formatTime(run.began)}: ${formatDuration(run.ms)}`,
    onclick: () => showReport(routine, run),
  });
}

/**
 * @param {Routine} routine
 * @param {Run} run
 */
function runRow(routine, run) {
  const report = make('button', { id: run.id, onclick: () => showReport(routine, run) }, 'Report');

  return make(
    'tr',
    {},
    make('td', {}, badge(resultOf(run))),
    make('td.when', {}, formatTime(run.began)),
    make('td.muted', {}, run.trigger),
    make('td.time', {}, formatDuration(run.ms)),
    make('td.wide.muted', {}, run.summary),
    make('td', {}, report),
  );
}

// Heals to review

/** @param {Heal[]} heals */
function healsCard(heals) {
  return heals.length > 0 ? card('Heals to review', ...heals.map(healItem)) : null;
}

/** @param {Heal} heal */
function healItem(heal) {
  const title = make('b', {}, `${heal.routine}, step ${heal.step}: ${heal.goal}`);
  const buttons = make('span', {}, reviewButton(heal, 'Reject'), ' ', reviewButton(heal, 'Accept'));

  const newLines = heal.after.length > 0 ? heal.after : ['(no longer needed)'];
  const insertions = newLines.map((line) => make('div', {}, make('ins', {}, line)));
  const before = make('div', {}, muted('In the file'), make('del', {}, heal.before));
  const after = make('div', {}, muted('Found on the site'), ...insertions);

  return make(
    'article.heal',
    {},
    make('div.between', {}, title, buttons),
    make('div.sides', {}, before, after),
    muted(`Why: ${heal.reasons}. Proof: ${heal.proof}.`),
  );
}

/**
 * @param {Heal} heal
 * @param {'Accept' | 'Reject'} decision
 */
function reviewButton(heal, decision) {
  const accepts = decision === 'Accept';
  const id = `${accepts} ${heal.routine} ${heal.step} ${heal.variant}`;
  const onclick = () => reviewHeal(heal, decision);
  return make(accepts ? 'button.primary' : 'button', { id, onclick }, decision);
}

// Keeping the page up to date

/**
 * Draws a region again if its data has changed. The focus returns to the control with the same id.
 * @param {string} id
 * @param {unknown} data
 * @param {() => Node | null} build
 */
function draw(id, data, build) {
  const json = JSON.stringify(data);
  if (drawnFrom.get(id) === json) return;
  drawnFrom.set(id, json);

  const focusedId = document.activeElement?.id;
  const content = build();
  if (content) byId(id).replaceChildren(content);
  else byId(id).replaceChildren();

  if (focusedId && !dialog.open) {
    document.getElementById(focusedId)?.focus({ preventScroll: true });
  }
}

/** @param {Routine[]} routines */
function drawRoutines(routines) {
  const selected = routines.find(({ name }) => name === selectedName) ?? routines.at(0);
  selectedName = selected?.name ?? '';

  draw('routines', [routines, selectedName], () => routinesCard(routines));

  const runs = selected ? endedRuns(selected) : [];
  draw('history', [selectedName, runs], () => (selected ? historyCard(selected) : null));
}

/**
 * Listing heals opens the cache, so it is done only after a run or an edit, which can change them.
 * @param {Routine[]} routines
 */
async function refreshHeals(routines) {
  const latest = routines.map(({ runs, steps }) => [runs[0]?.id, runs[0]?.state, steps]);
  const version = JSON.stringify(latest);
  if (version === healsVersion) return;

  /** @type {Heal[]} */
  const heals = await getJson('heals');
  healsVersion = version;
  draw('heals', heals, () => healsCard(heals));
}

async function refresh() {
  const status = byId('daemon');
  try {
    /** @type {Overview} */
    const overview = await getJson('state');
    status.textContent = daemonStatus(overview);
    drawRoutines(overview.routines);
    await refreshHeals(overview.routines);
  } catch (error) {
    // `fetch` throws a TypeError when it can't connect.
    const isOffline = error instanceof TypeError;
    status.textContent = isOffline
      ? 'Not connected. Is “retread ui” still running?'
      : messageOf(error);
  }
}

async function poll() {
  await refresh();
  setTimeout(poll, document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS);
}

/** The token comes in the address's fragment, which no server or log ever sees. */
function takeTokenFromAddress() {
  if (location.hash) sessionStorage.token = location.hash.slice(1);
  history.replaceState(null, '', '/');
}

takeTokenFromAddress();
poll();

export {};
