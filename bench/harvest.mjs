// Labels for the matcher, from applications that come in two designs. A scripted person does each
// task on both, and the page is described just before each press. Two elements are the same if they
// have one field name, link address or table heading, or were pressed at the same turn.
// node bench/harvest.mjs SUITE CASE_FILE... > harvest.jsonl
//
// SUITE is a gauntlet's folder. Its cases export `versions`, `serve` and `tasks`.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

const [suite, ...caseFiles] = process.argv.slice(2);
const load = (...parts) => import(pathToFileURL(path.resolve(...parts)));
const { openBrowser } = await load(suite, 'lib/browser.mjs');
const { freePort } = await load(suite, 'lib/setup.mjs');

/** Menus have far more links than a routine ever follows, and would drown the rest. */
const MOST_LINKS = 6;

/** The script that a replay puts into each page. */
function pageScript() {
  const read = (file) =>
    fs.readFileSync(new URL(`../src/browser/${file}`, import.meta.url), 'utf8');
  const [, list] = read('page_script.rs').match(/const CORE[^(]*\(([^)]*)\)/);
  return JSON.parse(`[${list}]`)
    .map((name) => read(`js/${name}.js`))
    .join('');
}

const DESCRIBE_AT_PRESS = `if (window === top) (() => {
  ${pageScript()}
  addEventListener('pointerdown', (event) => {
    passCache.clear();
    const page = snapshot(null, false);
    const listed = new Set(page.elements.map(({ node }) => node));
    const pressed = closestWhere(event.target, isControl) ??
      closestWhere(event.target, (element) => listed.has(numberOf(element)));

    const isWanted = ({ node, hidden, field, href, role }) =>
      !hidden && (field || href || role === 'table' || elementOf(node) === pressed);
    const descriptions = page.elements.filter(isWanted).slice(0, 150).map(({ node }) => describe(elementOf(node)));
    keepMoment(JSON.stringify({ page, descriptions, pressed: pressed && numberOf(pressed) }));
  }, true);
})()`;

/** The page before each of a task's presses. */
async function momentsOf(task, version, port) {
  const { context, close } = await openBrowser();
  try {
    const moments = [];
    await context.exposeFunction('keepMoment', (text) => moments.push(JSON.parse(text)));
    await context.addInitScript(DESCRIBE_AT_PRESS);
    const page = await context.newPage();
    await page.goto(`http://127.0.0.1:${port}${task.start}`);
    await task.perform(page, version).catch(() => (moments.length = 0));
    return moments;
  } finally {
    await close();
  }
}

/** What labels an element, and the fact that must be hidden for the label not to give it away. */
function markOf({ field, value, href, role, hint }) {
  if (field) return ['field', `${field} ${role === 'checkbox' || role === 'radio' ? value : ''}`];
  if (href.startsWith('/')) return ['href', href];
  return role === 'table' && hint ? ['columns', hint.toLowerCase().split(' ')[0]] : [];
}

function withMark(page, [kind, mark]) {
  const has = (element) => markOf(element)[0] === kind && markOf(element)[1] === mark;
  return page.elements.filter((element) => kind && !element.hidden && has(element));
}

/** The labelled targets of one page in two designs. */
function targetsBetween(before, after, isSameTurn) {
  const targets = [];
  for (const { element, twins, near, rivals, rival_kinds, language } of before.descriptions) {
    const mark = markOf(element);
    let [by] = mark;
    let answers = withMark(after.page, mark);
    if (isSameTurn && element.node === before.pressed) {
      by = 'press';
      answers = after.page.elements.filter(({ node }) => node === after.pressed);
    } else if (withMark(before.page, mark).length !== 1) {
      continue;
    }

    const links = targets.filter((target) => target.by === 'href').length;
    if (answers.length !== 1 || (by === 'href' && links >= MOST_LINKS)) continue;
    const fingerprint = { element, twins, near, rivals, rival_kinds, language };
    targets.push({ by, fingerprint, answer: answers[0].node });
  }
  return targets;
}

async function harvest(file) {
  const { versions, serve, tasks } = (await load(file)).default;
  const application = path.basename(file, '.mjs');
  const port = await freePort();
  const recorded = new Map();
  const seen = new Set();

  for (const version of versions) {
    const isFirst = version === versions[0];
    const isDue = (task) =>
      isFirst || ((task.versions ?? versions).includes(version) && !task.gone?.includes(version));
    if (/gone|reordered/.test(version) || !tasks.some(isDue)) continue;

    const site = await serve({ version, port });
    for (const task of tasks.filter(isDue)) {
      await site.reset();
      const moments = await momentsOf(task, version, port);
      if (isFirst) recorded.set(task, moments);

      const earlier = recorded.get(task);
      const isSameTurn = earlier.length === moments.length && !task.flowChanged?.includes(version);
      for (const [turn, before] of earlier.entries()) {
        const isSamePage = ({ page }) => page.address === before.page.address;
        const after = isSameTurn ? moments[turn] : moments.find(isSamePage);
        const isNew = ({ fingerprint: { element } }) => {
          const key = [version, element.path, element.label, element.field].join();
          return !seen.has(key) && seen.add(key);
        };
        const targets = after ? targetsBetween(before, after, isSameTurn).filter(isNew) : [];
        const pair = { application, is_redesign: !isFirst, page: after?.page, targets };
        if (targets.length) fs.writeFileSync(1, `${JSON.stringify(pair)}\n`);
      }
    }
    await site.stop();
  }
}

for (const file of caseFiles) await harvest(file);
process.exit();
