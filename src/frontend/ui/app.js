// The dashboard's page. It polls the server, and draws all of itself from what it has heard.
// Everything from a routine or a site goes into the document as text, never as HTML.

import { guardClicks, keepingAim } from './page/clicks.js';
import { byId, link, make, morph } from './page/dom.js';
import { frontPage } from './page/front.js';
import { showReportOfAddress } from './page/report.js';
import { loadRoutinePage, routinePage } from './page/routine.js';
import { Refusal, get, messageOf, setToken, watchForTokens } from './page/server.js';
import { followLinks, routineOnShow, state } from './page/state.js';
import { announceEndings } from './page/toasts.js';
import { showWindow } from './page/windows.js';

/** Often enough that a run's progress looks live. */
const REFRESH_MS = 700;
/** Nobody is watching a hidden tab. */
const HIDDEN_REFRESH_MS = 7000;

/** Why the last refresh failed, if it did. */
let trouble = '';
let needsToken = false;
/** An answer that has been overtaken by a later one is dropped. */
let asked = 0;
let answered = 0;

function header() {
  const { desk } = state;
  let status = desk?.daemon ? 'The daemon is running' : '';
  if (desk?.is_ending) status = 'Shutting down, once its runs have finished';
  return make(
    'header.between',
    {},
    make('h1', {}, link('/', 'retread')),
    make('p.muted', {}, status),
  );
}

function tokenForm() {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const { value } = /** @type {HTMLInputElement} */ (byId('token'));
    setToken(value.trim().split('#').at(-1) ?? '');
    refresh();
  };
  const field = make('input', { id: 'token', type: 'password', autocomplete: 'off' });
  return make(
    'form.card',
    { id: 'token-form', onsubmit },
    make('h2', {}, 'This page needs the dashboard’s token'),
    make('label', {}, 'Paste the address that “retread ui” printed', field),
    make('button.primary', {}, 'Connect'),
  );
}

function content() {
  const { desk } = state;
  if (needsToken) return [tokenForm()];

  const name = routineOnShow();
  if (!desk || state.deskOf !== name) return [];
  return name === null ? frontPage(desk) : routinePage(desk, name);
}

function draw() {
  const banner = trouble && make('p.banner', { id: 'trouble', role: 'alert' }, trouble);
  const page = make('main', { id: 'page' }, header(), banner, ...content());
  keepingAim(() => morph(byId('page'), page));

  const count = state.desk?.item_count ? `(${state.desk.item_count}) ` : '';
  document.title = `${count}${routineOnShow() ?? 'retread'}`;
}

async function refresh() {
  const turn = ++asked;
  const routine = routineOnShow();
  try {
    const [desk, details] = await Promise.all([
      get('desk', { routine, items: state.itemsShown }),
      routine === null ? null : loadRoutinePage(routine),
    ]);
    if (turn < answered) return;
    answered = turn;
    Object.assign(state, { desk, details, deskOf: routine });
    [trouble, needsToken] = ['', false];

    announceEndings(desk.endings);
    showWindow(desk.window);
    showReportOfAddress();
  } catch (error) {
    if (turn < answered) return;
    needsToken = error instanceof Refusal && error.status === 401;
    trouble = needsToken ? '' : `${messageOf(error)} What is shown may be out of date.`;
  }
  draw();
}

async function poll() {
  await refresh();
  setTimeout(poll, document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS);
}

Object.assign(state, { draw, refresh });
guardClicks();
followLinks();
watchForTokens(refresh);
document.addEventListener('visibilitychange', refresh);
poll();
