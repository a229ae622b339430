// The dashboard. Everything from a routine or a page goes into the document as text.

/** @typedef {{ id: string, state: string, trigger: string, began: string, ms: number, healed: number, summary: string, reached: number }} Run */
/** @typedef {{ name: string, value: string | null, description: string | null }} Input */
/** @typedef {{ name: string, goal: string | null, problem: string | null, schedule: string | null, next: string | null, inputs: Input[], steps: string[], runs: Run[] }} Routine */
/** @typedef {{ routine: string, step: number, variant: number, goal: string, before: string, after: string[], reasons: string, proof: string }} Heal */

const REFRESH_MS = 700;
const LISTED_RUNS = 12;

// The token comes in the fragment, which no server or log ever sees.
if (location.hash) sessionStorage.token = location.hash.slice(1);
history.replaceState(null, '', '/');

let selected = '';
/** What each region was last drawn from. @type {Map<string, string>} */
const drawn = new Map();

/** @param {string} id */
const region = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const dialog = /** @type {HTMLDialogElement} */ (region('dialog'));

/** An element, from a tag with its classes. @param {string} spec @param {object} properties @param {(Node | string | null | false)[]} children */
function make(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split('.');
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/** @param {string} text */
const muted = (text) => make('p.muted', {}, text);
/** @param {string} state */
const badge = (state) => make(`span.badge.${state.replace(' ', '-')}`, {}, state);
/** @param {Run} run */
const toneOf = (run) => (run.state === 'passed' && run.healed ? 'healed' : run.state);
/** @param {number} ms */
const duration = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);
/** @param {string} time */
const when = (time) =>
  new Date(time).toLocaleString([], {
    weekday: 'short',
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
  });

/** @param {string} path @param {object} [body] */
async function ask(path, body) {
  const headers = {
    authorization: `Bearer ${sessionStorage.token}`,
    'content-type': 'application/json',
  };
  const response = await fetch(`/api/${path}`, {
    headers,
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Does what a person asked for, and shows why if that fails. @param {() => Promise<unknown>} work */
async function attempt(work) {
  region('notice').textContent = await work().then(
    () => '',
    (error) => error.message,
  );
  await refresh();
}

/** Draws a region again if what it shows has changed, and keeps the keyboard's place. @param {string} id @param {unknown} data @param {() => Node[]} content */
function draw(id, data, content) {
  if (drawn.get(id) === JSON.stringify(data)) return;
  drawn.set(id, JSON.stringify(data));
  const focused = document.activeElement?.id;
  region(id).replaceChildren(...content());
  if (focused && !dialog.open) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {string} title @param {Node} content */
function showDialog(title, content) {
  dialog.ariaLabel = title;
  dialog.replaceChildren(
    make(
      'div.between',
      {},
      make('h2', {}, title),
      make('button', { onclick: () => dialog.close() }, 'Close'),
    ),
    content,
  );
  dialog.showModal();
}

/** @param {Routine} routine @param {Run} run */
const showReport = (routine, run) =>
  attempt(async () => {
    const srcdoc = await (await ask(`report/${encodeURIComponent(routine.name)}/${run.id}`)).text();
    showDialog('Report', make('iframe', { title: 'Report', sandbox: '', srcdoc }));
  });

/** @param {Routine} routine */
function runNow({ name, inputs }) {
  const start = (/** @type {object} */ given) =>
    attempt(() => ask('run', { routine: (selected = name), inputs: given }));
  if (!inputs.length) return start({});
  const fields = inputs.map((input) =>
    make(
      'label',
      {},
      input.name,
      make('input', { name: input.name, value: input.value ?? '', required: input.value === null }),
      input.description && muted(input.description),
    ),
  );
  const form = /** @type {HTMLFormElement} */ (
    make('form', {}, ...fields, make('button.primary', {}, 'Start'))
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    start(Object.fromEntries(new FormData(form)));
  };
  showDialog(`Run ${name}`, form);
  return form.querySelector('input')?.focus();
}

/** @param {Routine} routine */
function routineRow(routine) {
  const { name, runs, steps } = routine;
  const running = runs.find((run) => run.state === 'running');
  const state = routine.problem
    ? 'invalid'
    : running
      ? 'running'
      : runs.length
        ? toneOf(runs[0])
        : 'not run';
  const progress =
    running &&
    make(
      'div',
      {},
      muted(steps[running.reached] ?? 'Finishing'),
      make('progress', { value: running.reached, max: steps.length, ariaLabel: 'Progress' }),
    );
  const strip = runs
    .slice(0, 12)
    .reverse()
    .map((run) => make(`span.${toneOf(run)}`, { title: `${when(run.began)}: ${run.state}` }));
  return make(
    'tr',
    {},
    make('td', {}, badge(state)),
    make(
      'td.wide',
      {},
      make(
        'button.name',
        {
          id: `name ${name}`,
          ariaPressed: String(name === selected),
          onclick: () => {
            selected = name;
            refresh();
          },
        },
        name,
      ),
      progress ??
        muted(
          routine.problem ??
            (/failed|uncertain/.test(state) ? runs[0].summary : (routine.goal ?? '')),
        ),
    ),
    make('td', {}, make('div.strip', {}, ...strip)),
    make(
      'td.when',
      {},
      routine.next ? when(routine.next) : muted('No schedule'),
      routine.schedule && muted(routine.schedule),
    ),
    make(
      'td',
      {},
      make(
        'button',
        { id: `run ${name}`, disabled: !!routine.problem, onclick: () => runNow(routine) },
        'Run now',
      ),
    ),
  );
}

/** @param {string} title @param {string[]} columns @param {Node[]} rows */
const table = (title, columns, rows) =>
  make(
    'table',
    { ariaLabel: title },
    make('thead', {}, make('tr', {}, ...columns.map((column) => make('th', {}, column)))),
    make('tbody', {}, ...rows),
  );

/** @param {Routine[]} routines */
function routinesCard(routines) {
  if (routines.length)
    return make(
      'section.card',
      {},
      make('h2', {}, 'Routines'),
      table(
        'Routines',
        ['Health', 'Routine', 'Latest runs', 'Next run', ''],
        routines.map(routineRow),
      ),
    );
  return make(
    'section.card.empty',
    {},
    make('h2', {}, 'No routines yet'),
    make('p', {}, 'Do the job once while retread watches, and it appears here.'),
    make('code', {}, 'retread record https://example.com --output routines/mine.yaml'),
    muted('To see how it works first, run “retread demo”.'),
  );
}

/** @param {Routine} routine */
function historyCard(routine) {
  const runs = routine.runs.filter((run) => run.state !== 'running');
  const title = make('h2', {}, `History of ${routine.name}`);
  if (!runs.length) return make('section.card', {}, title, muted('No run has ended yet.'));
  const longest = Math.max(1, ...runs.map((run) => run.ms));
  const bar = (/** @type {Run} */ run) =>
    make(`span.${toneOf(run)}`, {
      style: `height: ${(96 * run.ms) / longest}%`,
      title: `${when(run.began)}: ${duration(run.ms)}`,
      onclick: () => showReport(routine, run),
    });
  const row = (/** @type {Run} */ run) =>
    make(
      'tr',
      {},
      make('td', {}, badge(toneOf(run))),
      make('td.when', {}, when(run.began)),
      make('td.muted', {}, run.trigger),
      make('td.time', {}, duration(run.ms)),
      make('td.wide.muted', {}, run.summary),
      make(
        'td',
        {},
        make('button', { id: run.id, onclick: () => showReport(routine, run) }, 'Report'),
      ),
    );
  return make(
    'section.card',
    {},
    title,
    muted(`Duration, oldest first. The longest took ${duration(longest)}.`),
    make(
      'div.plot',
      { role: 'img', ariaLabel: `Durations of the last ${runs.length} runs` },
      ...runs.map(bar).reverse(),
    ),
    table(
      'History',
      ['Result', 'Began', 'By', 'Took', 'Note', ''],
      runs.slice(0, LISTED_RUNS).map(row),
    ),
  );
}

/** @param {Heal} heal */
function healItem(heal) {
  const { routine, step, variant, after } = heal;
  const button = (/** @type {string} */ spec, /** @type {boolean} */ accept) =>
    make(
      spec,
      {
        id: `${accept} ${routine} ${step} ${variant}`,
        onclick: () =>
          attempt(() =>
            ask('heals', { routine, step, variant, after, accept }).finally(() =>
              drawn.delete('reviewed'),
            ),
          ),
      },
      accept ? 'Accept' : 'Reject',
    );
  return make(
    'article.heal',
    {},
    make(
      'div.between',
      {},
      make('b', {}, `${routine}, step ${step}: ${heal.goal}`),
      make('span', {}, button('button', false), ' ', button('button.primary', true)),
    ),
    make(
      'div.sides',
      {},
      make('div', {}, muted('In the file'), make('del', {}, heal.before)),
      make(
        'div',
        {},
        muted('Found on the site'),
        ...(after.length ? after : ['(no longer needed)']).map((line) =>
          make('div', {}, make('ins', {}, line)),
        ),
      ),
    ),
    muted(`Why: ${heal.reasons}. Proof: ${heal.proof}.`),
  );
}

async function refresh() {
  try {
    /** @type {{ daemon: boolean, routines: Routine[] }} */
    const { daemon, routines } = await (await ask('state')).json();
    const shown = routines.find(({ name }) => name === selected) ?? routines[0];
    selected = shown?.name ?? '';
    const idle = routines.some(({ schedule }) => schedule)
      ? 'The daemon is not running, so nothing runs on schedule'
      : '';
    region('daemon').textContent = daemon ? 'The daemon is running' : idle;
    draw('routines', [routines, selected], () => [routinesCard(routines)]);
    draw('history', [selected, shown?.runs.filter((run) => run.state !== 'running')], () =>
      shown ? [historyCard(shown)] : [],
    );
    // Only a run or an edit brings other heals.
    const version = JSON.stringify(
      routines.map(({ runs, steps }) => [runs[0]?.id, runs[0]?.state, steps]),
    );
    if (drawn.get('reviewed') === version) return;
    /** @type {Heal[]} */
    const heals = await (await ask('heals')).json();
    drawn.set('reviewed', version);
    draw('heals', heals, () =>
      heals.length
        ? [make('section.card', {}, make('h2', {}, 'Heals to review'), ...heals.map(healItem))]
        : [],
    );
  } catch (error) {
    region('daemon').textContent =
      error instanceof TypeError
        ? 'Not connected. Is “retread ui” still running?'
        : String(Reflect.get(Object(error), 'message'));
  }
}

(async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, document.hidden ? 10 * REFRESH_MS : REFRESH_MS);
})();

export {};
