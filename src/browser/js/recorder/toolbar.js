// The recording toolbar. It lives in a closed shadow root and builds no markup from strings, so a strict CSP allows it.

const TOOLBAR_STYLE = `
  .bar { font: 13px/1.3 system-ui, sans-serif; color: #f4f4f5; background: #1f2430; border-radius: 12px; padding: 6px; box-shadow: 0 4px 18px #0006; width: max-content }
  .row { display: flex; gap: 2px; align-items: center }
  button { font: inherit; color: inherit; background: none; border: 0; border-radius: 7px; padding: 6px 9px; cursor: pointer; white-space: nowrap }
  button:hover, button[aria-pressed=true] { background: #3b4357 }
  button:focus-visible { outline: 2px solid #8ab4ff }
  .finish { background: #2f6fed }
  .dot { width: 9px; height: 9px; margin: 0 2px 0 8px; border-radius: 50%; background: #ff5a5a }
  .paused .dot { background: #9aa1b2 }
  ol { margin: 4px 6px 8px; padding-left: 24px; max-height: 180px; max-width: 460px; overflow: auto }
  p { margin: 4px 8px 6px; max-width: 460px; color: #ffd479 }
  ol[hidden], p:empty { display: none }`;
/** Each tool, with what it asks for. @type {[string, string, string][]} */
const TOOLS = [
  ['expect', 'Check this', 'Click what must be there on every run.'],
  ['read', 'Read this', 'Click the value to read, or a column heading for a whole table.'],
  ['input', 'Make input', 'Click a field that you filled in. Its value becomes an input.'],
  ['secret', 'Make secret', 'Click a field whose value must never be stored.'],
];

const toolbar_ = {
  /** @type {{ host: HTMLElement, bar: HTMLElement, list: HTMLElement, notice: HTMLElement, buttons: Map<string, HTMLElement> } | null} */
  parts: null,
  tool: '',
  /** Swallows the rest of the click that picked an element. */
  picked: false,
  corner: 0,
  /** Its size and corner when it was last placed. Placing measures every control. */
  placedAs: '',
  /** @type {Animation | null} */
  outline: null,
};

const isPicking = () => toolbar_.tool !== '' || toolbar_.picked;

/** @param {string} tag @param {Partial<HTMLElement>} properties @param {Node[]} children */
function build(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function buildToolbar() {
  const host = document.createElement(TOOLBAR_TAG);
  const root = host.attachShadow({ mode: 'closed' });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(TOOLBAR_STYLE);
  root.adoptedStyleSheets = [sheet];
  const list = build('ol', { hidden: true });
  const notice = build('p', { role: 'status' });
  const labels = [
    ['steps', ''],
    ...TOOLS,
    ['first', 'First row'],
    ['every', ''],
    ['undo', 'Undo'],
    ['pause', 'Pause'],
    ['finish', 'Finish'],
    ['move', '⇄'],
  ];
  const buttons = new Map(
    labels.map(([name, label]) => [name, build('button', { className: name, textContent: label })]),
  );
  for (const [name, button] of buttons) {
    button.addEventListener('click', ({ isTrusted }) => {
      if (!isTrusted) return;
      reportValue();
      if (name === 'steps') list.hidden = !list.hidden;
      else if (name === 'move') toolbar_.corner += 1;
      else emit({ kind: 'command', name: toolbar_.tool === name ? 'cancel' : name });
      placeToolbar();
    });
  }
  Object.assign(buttons.get('move') ?? {}, {
    title: 'Move to another corner',
    ariaLabel: 'Move to another corner',
  });
  const bar = build(
    'div',
    { className: 'bar', role: 'toolbar', ariaLabel: 'retread' },
    list,
    notice,
    build('div', { className: 'row' }, build('span', { className: 'dot' }), ...buttons.values()),
  );
  root.append(bar);
  // The page keeps its focus and its open menus.
  for (const type of GUARDED_POINTER)
    host.addEventListener(type, (event) => {
      event.stopPropagation();
      if (type === 'mousedown') event.preventDefault();
    });
  host.popover = 'manual';
  return { host, bar, list, notice, buttons };
}

const shapeOfToolbar = () =>
  [toolbar_.parts?.host.offsetWidth, toolbar_.parts?.host.offsetHeight, toolbar_.corner].join();

/** Keeps the toolbar on top, usable beside a modal dialog, and in the corner where it covers the fewest controls. */
function placeToolbar() {
  const host = toolbar_.parts?.host;
  const parent = [...document.querySelectorAll('dialog:modal')].at(-1) ?? document.documentElement;
  if (
    !host ||
    !parent ||
    (host.matches(':hover') &&
      host.parentNode === parent &&
      host.dataset.corner === String(toolbar_.corner))
  )
    return;
  if (host.parentNode !== parent) {
    parent.append(host);
    host.style.cssText = 'all: initial; position: fixed; z-index: 2147483647';
    host.showPopover();
  }
  const { width, height } = host.getBoundingClientRect();
  const boxes = [...document.querySelectorAll(CONTROLS)]
    .slice(0, 2000)
    .map((control) => control.getBoundingClientRect());
  const corners = [0, 1, 2, 3].map((turn) => {
    const corner = (toolbar_.corner + turn) % 4;
    const [left, top] = [
      corner % 2 ? 12 : document.documentElement.clientWidth - width - 12,
      corner < 2 ? innerHeight - height - 12 : 12,
    ];
    return {
      corner,
      left,
      top,
      covers: boxes.filter(
        (box) =>
          box.width &&
          box.right > left &&
          box.left < left + width &&
          box.bottom > top &&
          box.top < top + height,
      ).length,
    };
  });
  const best = host.matches(':hover')
    ? corners[0]
    : corners.reduce((one, other) => (other.covers < one.covers ? other : one));
  toolbar_.corner = best.corner;
  host.dataset.corner = String(best.corner);
  toolbar_.placedAs = shapeOfToolbar();
  host.style.inset = `${best.corner < 2 ? 'auto' : '12px'} ${best.corner % 2 ? 'auto' : '12px'} ${best.corner < 2 ? '12px' : 'auto'} ${best.corner % 2 ? '12px' : 'auto'}`;
}

/** Shows the recorder's state. Frames draw nothing, but pick like the page around them. @param {{ steps: string[], paused: boolean, tool: string, notice: string, rows: string }} state */
api.showToolbar = ({ steps, paused, tool, notice, rows }) => {
  toolbar_.tool = tool;
  toolbar_.outline?.cancel();
  if (window !== top) return;
  const parts = (toolbar_.parts ??= buildToolbar());
  parts.bar.classList.toggle('paused', paused);
  parts.list.replaceChildren(...steps.map((goal) => build('li', { textContent: goal })));
  parts.notice.textContent = TOOLS.find(([name]) => name === tool)?.[2] ?? notice;
  for (const [name, button] of parts.buttons) {
    if (name === 'steps')
      button.textContent = steps.length === 1 ? '1 step' : `${steps.length} steps`;
    if (name === 'first') button.hidden = rows !== 'ready';
    if (name === 'every')
      Object.assign(button, {
        hidden: !rows,
        textContent: rows === 'open' ? 'End loop' : 'Every row',
      });
    if (name === 'pause') button.textContent = paused ? 'Resume' : 'Pause';
    if (TOOLS.some(([each]) => each === name)) button.ariaPressed = String(name === tool);
  }
  if (toolbar_.placedAs !== shapeOfToolbar()) placeToolbar();
};

/** @param {MouseEvent} event */
function pickTarget(event) {
  const hit = elementAt(event.clientX, event.clientY);
  return (
    hit &&
    (closestWhere(hit, (at) => ['heading', 'status', 'alert'].includes(roleOf(at))) ??
      // A column's heading stands for its whole table.
      (toolbar_.tool === 'read'
        ? closestWhere(hit, (at) => roleOf(at) === 'columnheader')?.closest(TABLES)
        : null) ??
      gestureTarget(hit))
  );
}

/** @param {Event} event */
function pick(event) {
  if (!(event instanceof MouseEvent) || !isPersonal(event)) return;
  if (event.type === 'pointerdown') toolbar_.picked = toolbar_.tool !== '';
  if (!toolbar_.picked) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (event.type === 'click') toolbar_.picked = false;
  const element = event.type === 'pointerdown' && pickTarget(event);
  if (!element) return;
  if (toolbar_.tool === 'secret' && isTextField(element)) {
    secretFields.add(element);
    holdsSecret(element);
  }
  reportView();
  report({ kind: 'picked', tool: toolbar_.tool, target: describe(element) });
  toolbar_.tool = '';
}
for (const type of GUARDED_POINTER) listen(type, pick, true);

listen(
  'pointerover',
  (event) => {
    toolbar_.outline?.cancel();
    // An animation leaves the page's own styles as they were.
    if (toolbar_.tool && isPersonal(event))
      toolbar_.outline =
        pickTarget(event)?.animate(
          { outline: ['2px solid #2f6fed', '2px solid #2f6fed'] },
          { duration: 1, fill: 'forwards' },
        ) ?? null;
  },
  true,
);

let placing = 0;
const placeSoon = () => {
  placing ||= setTimeout(() => {
    placing = 0;
    placeToolbar();
  }, 200);
};
changes.listeners.add(placeSoon);
for (const type of ['scroll', 'resize']) listen(type, placeSoon, true);
listen('DOMContentLoaded', () => emit({ kind: 'loaded' }));
