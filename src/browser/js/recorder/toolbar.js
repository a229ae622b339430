// The recording toolbar.
//
// It lives in a closed shadow root and builds no markup from strings, so a strict content security
// policy allows it.

const TOOLBAR_STYLE = `
  .bar {
    font: 13px/1.3 system-ui, sans-serif;
    color: #f4f4f5;
    background: #1f2430;
    border-radius: 12px;
    padding: 6px;
    box-shadow: 0 4px 18px #0006;
    width: max-content;
    max-width: calc(100vw - 48px);
  }
  .row { display: flex; flex-wrap: wrap; gap: 2px; align-items: center }
  .question { margin: 0 8px 6px; gap: 6px; max-width: 640px }
  .question button { background: #3b4357 }
  .question:empty { display: none }
  input { font: inherit; padding: 5px 8px; border: 0; border-radius: 7px; width: 180px }
  button {
    font: inherit;
    color: inherit;
    background: none;
    border: 0;
    border-radius: 7px;
    padding: 6px 9px;
    cursor: pointer;
    white-space: nowrap;
  }
  button:hover, button[aria-pressed=true] { background: #3b4357 }
  button:focus-visible, input:focus-visible { outline: 2px solid #8ab4ff }
  .finish { background: #2f6fed }
  .dot { width: 9px; height: 9px; margin: 0 2px 0 8px; border-radius: 50%; background: #ff5a5a }
  .paused .dot { background: #9aa1b2 }
  ol {
    margin: 4px 6px 8px;
    padding-left: 24px;
    max-height: 180px;
    max-width: 460px;
    overflow: auto;
  }
  p { margin: 4px 8px 6px; max-width: 460px; color: #ffd479 }
  .task { color: inherit; font-weight: 600; max-width: 640px }
  ol[hidden], p:empty { display: none }`;

/** The pixels between the toolbar and the edges of the viewport. */
const TOOLBAR_MARGIN = 12;
/** In the order in which the toolbar's own button moves it. */
const TOOLBAR_CORNERS = [
  { top: false, left: false },
  { top: false, left: true },
  { top: true, left: false },
  { top: true, left: true },
];
const MOST_CONTROLS_AVOIDED = 2000;
/** Placing the toolbar measures every control, so it waits this long for a burst of changes. */
const PLACING_DELAY_MS = 200;

/** The tools that pick an element, each with what it asks the person to do. */
const PICKING_TOOLS = [
  { name: 'expect', label: 'Check this', prompt: 'Click what must be there on every run.' },
  {
    name: 'read',
    label: 'Read this',
    prompt: 'Click the value to read, or a column heading for a whole table.',
  },
  { name: 'input', label: 'Make input', prompt: '' },
  {
    name: 'secret',
    label: 'Make secret',
    prompt: 'Click a field whose value must never be stored.',
  },
  {
    name: 'next',
    label: 'Next page',
    prompt: 'Click the link or button that leads to the list’s next page.',
  },
];
/** The buttons by which a person gives a run back its place. */
const ENDINGS = [
  { name: 'stop', label: 'Stop' },
  { name: 'skip', label: 'Not needed' },
  { name: 'retry', label: 'Try again' },
  { name: 'finish', label: 'Finish' },
];
/** A button with no label here gets one that depends on the recorder's state. */
const TOOLBAR_BUTTONS = [
  { name: 'steps', label: '' },
  ...PICKING_TOOLS.filter(({ name }) => name !== 'next'),
  { name: 'first', label: 'First row' },
  { name: 'every', label: '' },
  { name: 'next', label: 'Next page' },
  { name: 'only_new', label: 'Only new' },
  { name: 'save', label: 'Save to sheet' },
  { name: 'undo', label: 'Undo' },
  { name: 'pause', label: 'Pause' },
  ...ENDINGS,
  { name: 'move', label: '⇄' },
];

/**
 * @typedef {object} ToolbarParts
 * @property {HTMLElement} host
 * @property {HTMLElement} bar
 * @property {HTMLElement} list
 * @property {HTMLElement} task
 * @property {HTMLElement} notice
 * @property {HTMLElement} question
 * @property {Record<string, HTMLElement>} buttons
 */

/**
 * What Rust tells the toolbar.
 * @typedef {object} RecorderState
 * @property {string[]} steps Each step's goal.
 * @property {boolean} paused
 * @property {string} tool The tool that is waiting for an element, or ''.
 * @property {string} notice
 * @property {'open' | 'ready' | null} rows `open` in a loop, and `ready` after a step on a row.
 * @property {Record<string, boolean | null>} job For each button of use: whether it is set.
 * @property {Question | null} question
 * @property {string} task What a run asks the person to do in its place, or ''.
 * @property {string[]} endings The names of those that are offered.
 */

/** @typedef {{ text: string, typed: string | null, choices: string[] }} Question */

const toolbarState = {
  /** @type {ToolbarParts | null} */
  parts: null,
  /** An index into `TOOLBAR_CORNERS`. */
  corner: 0,
  /** Its size and corner when it was last placed. */
  placedShape: '',
  /** The timer for placing it again, or 0. */
  placingTimer: 0,
  /** The question on show, as JSON. Drawing it again would lose what is being typed. */
  question: '',
};

/**
 * @param {string} tag
 * @param {Partial<HTMLElement>} properties
 * @param {Node[]} children
 */
function buildElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} name The button's name.
 * @param {HTMLElement} list
 */
function runToolbarCommand(name, list) {
  // Pending typing came before the command, and must be reported before it.
  reportValue();

  if (name === 'steps') list.hidden = !list.hidden;
  else if (name === 'move') toolbarState.corner += 1;
  else emit({ kind: 'command', name: picking.tool === name ? 'cancel' : name });

  placeToolbar();
}

/** @param {HTMLElement} list The list of steps, which one of the buttons shows and hides. */
function buildToolbarButtons(list) {
  /** @type {Record<string, HTMLElement>} */
  const buttons = {};
  for (const { name, label } of TOOLBAR_BUTTONS) {
    buttons[name] = buildElement('button', { className: name, textContent: label });
    buttons[name].addEventListener('click', (event) => {
      if (event.isTrusted) runToolbarCommand(name, list);
    });
  }

  buttons.move.title = 'Move to another corner';
  buttons.move.ariaLabel = buttons.move.title;
  return buttons;
}

/** @returns {ToolbarParts} */
function buildToolbar() {
  const list = buildElement('ol', { hidden: true });
  const notice = buildElement('p', { role: 'status' });
  const task = buildElement('p', { className: 'task' });
  const question = buildElement('div', { className: 'row question' });
  const buttons = buildToolbarButtons(list);
  const dot = buildElement('span', { className: 'dot' });
  const row = buildElement('div', { className: 'row' }, dot, ...Object.values(buttons));
  const bar = buildElement(
    'div',
    { className: 'bar', role: 'toolbar', ariaLabel: 'retread' },
    list,
    task,
    notice,
    question,
    row,
  );

  const sheet = new CSSStyleSheet();
  sheet.replaceSync(TOOLBAR_STYLE);
  const host = buildElement(TOOLBAR_TAG, { popover: 'manual' });
  const root = host.attachShadow({ mode: 'closed' });
  root.adoptedStyleSheets = [sheet];
  root.append(bar);

  // The page keeps its focus and its open menus.
  for (const type of GUARDED_POINTER) {
    host.addEventListener(type, (event) => {
      event.stopPropagation();
      if (type === 'mousedown' && !bar.querySelector('input:hover')) event.preventDefault();
    });
  }
  // An answer's letters are no shortcuts of the page.
  for (const type of ['keydown', 'keypress', 'keyup', 'beforeinput', 'input', 'focusin']) {
    host.addEventListener(type, (event) => event.stopPropagation());
  }
  return { host, bar, list, task, notice, question, buttons };
}

/**
 * @param {string} label
 * @param {() => string} answer
 */
function buildAnswerButton(label, answer) {
  const button = buildElement('button', { textContent: label });
  button.addEventListener('click', (event) => {
    if (event.isTrusted) emit({ kind: 'command', name: { answer: answer().toWellFormed() } });
  });
  return button;
}

/**
 * @param {HTMLElement} box
 * @param {Question | null} question
 */
function drawQuestion(box, question) {
  if (toolbarState.question === JSON.stringify(question)) return;
  toolbarState.question = JSON.stringify(question);
  box.replaceChildren();
  if (!question) return;

  box.append(question.text, ...question.choices.map((each) => buildAnswerButton(each, () => each)));
  if (question.typed === null) return;

  const field = Object.assign(document.createElement('input'), { value: question.typed });
  field.ariaLabel = 'Name';
  field.addEventListener('keydown', (event) => {
    if (!event.isTrusted || event.key !== 'Enter') return;
    emit({ kind: 'command', name: { answer: field.value.toWellFormed() } });
  });
  box.append(
    field,
    buildAnswerButton('OK', () => field.value),
  );
  field.focus();
  field.select();
}

/** @param {HTMLElement} host */
const toolbarShape = (host) => [host.offsetWidth, host.offsetHeight, toolbarState.corner].join();

/**
 * The index of the corner in which the toolbar covers the fewest controls. In a tie it stays.
 * @param {HTMLElement} host
 */
function emptiestCorner(host) {
  const { width, height } = host.getBoundingClientRect();
  const boxes = [...document.querySelectorAll(CONTROLS)]
    .slice(0, MOST_CONTROLS_AVOIDED)
    .map((control) => control.getBoundingClientRect());

  let best = { index: 0, covered: Infinity };
  for (let turn = 0; turn < TOOLBAR_CORNERS.length; turn += 1) {
    const index = (toolbarState.corner + turn) % TOOLBAR_CORNERS.length;
    const corner = TOOLBAR_CORNERS[index];
    const x = corner.left
      ? TOOLBAR_MARGIN
      : document.documentElement.clientWidth - width - TOOLBAR_MARGIN;
    const y = corner.top ? TOOLBAR_MARGIN : innerHeight - height - TOOLBAR_MARGIN;

    const isCovered = (/** @type {DOMRect} */ box) =>
      box.width && box.right > x && box.left < x + width && box.bottom > y && box.top < y + height;
    const covered = boxes.filter(isCovered).length;
    if (covered < best.covered) best = { index, covered };
  }
  return best.index;
}

/**
 * @param {HTMLElement} host
 * @param {number} index The corner's.
 */
function moveToolbarTo(host, index) {
  toolbarState.corner = index;
  toolbarState.placedShape = toolbarShape(host);
  host.dataset.corner = String(index);

  const { top, left } = TOOLBAR_CORNERS[index];
  const edges = [top, !left, !top, left];
  host.style.inset = edges.map((isNear) => (isNear ? `${TOOLBAR_MARGIN}px` : 'auto')).join(' ');
}

/** Keeps the toolbar on top, and in the corner where it covers the fewest controls. */
function placeToolbar() {
  const host = toolbarState.parts?.host;
  // Everything outside a modal dialog is inert, so the toolbar moves into one.
  const parent = [...document.querySelectorAll('dialog:modal')].at(-1) ?? document.documentElement;
  if (!host || !parent) return;

  if (parentNodeOf(host) !== parent) {
    parent.append(host);
    host.style.cssText = 'all: initial; position: fixed; z-index: 2147483647';
    host.showPopover();
  } else if (fits(host, ':hover') && host.dataset.corner === String(toolbarState.corner)) {
    return;
  }

  // Under the pointer, it moves only to where the person has sent it.
  const emptiest = emptiestCorner(host);
  const requested = toolbarState.corner % TOOLBAR_CORNERS.length;
  moveToolbarTo(host, fits(host, ':hover') ? requested : emptiest);
}

function placeToolbarSoon() {
  toolbarState.placingTimer ||= setTimeout(() => {
    toolbarState.placingTimer = 0;
    placeToolbar();
  }, PLACING_DELAY_MS);
}

/**
 * @param {ToolbarParts} parts
 * @param {RecorderState} state
 */
function drawToolbar(parts, { steps, paused, tool, notice, rows, job, question, task, endings }) {
  parts.task.textContent = task;
  drawQuestion(parts.question, question);
  parts.bar.classList.toggle('paused', paused);
  parts.list.replaceChildren(...steps.map((goal) => buildElement('li', { textContent: goal })));
  parts.notice.textContent = PICKING_TOOLS.find(({ name }) => name === tool)?.prompt ?? notice;

  const { buttons } = parts;
  buttons.steps.textContent = steps.length === 1 ? '1 step' : `${steps.length} steps`;
  buttons.first.hidden = rows !== 'ready';
  buttons.every.hidden = !rows;
  buttons.every.textContent = rows === 'open' ? 'End loop' : 'Every row';
  buttons.pause.textContent = paused ? 'Resume' : 'Pause';
  for (const { name } of PICKING_TOOLS) buttons[name].ariaPressed = String(name === tool);
  for (const { name } of ENDINGS) buttons[name].hidden = !endings.includes(name);
  for (const [name, isSet] of Object.entries(job)) {
    buttons[name].hidden = isSet === null;
    buttons[name].ariaPressed = String(!!isSet || name === tool);
  }
}

/**
 * Shows the recorder's state. Frames draw no toolbar, but elements can be picked in them too.
 * @param {RecorderState | null} state With none, the toolbar is put away.
 */
api.showToolbar = (state) => {
  picking.tool = state?.tool ?? '';
  picking.outline?.cancel();
  if (!state) {
    toolbarState.parts?.host.remove();
    Object.assign(toolbarState, { parts: null, placedShape: '', question: '' });
  }
  if (!state || window !== top) return;

  toolbarState.parts ??= buildToolbar();
  drawToolbar(toolbarState.parts, state);
  if (toolbarState.placedShape !== toolbarShape(toolbarState.parts.host)) placeToolbar();
};

changes.listeners.add(placeToolbarSoon);
listen('scroll', placeToolbarSoon, true);
listen('resize', placeToolbarSoon, true);
listen('DOMContentLoaded', () => emit({ kind: 'loaded' }));
