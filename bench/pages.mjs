// For some pages: how far retread's roles and names agree with Chrome's, and its snapshots beside
// Playwright's.
// node bench/pages.mjs URL...
import fs from 'node:fs';
import { launch, timed, medianOf, Workspace } from './lib.mjs';

/** Time for a page's scripts to draw it, given alike to both tools. */
const DRAW_MS = 2500;
const CONTROLS = new Set([
  ...['textbox', 'searchbox', 'combobox', 'spinbutton', 'slider', 'listbox'],
  ...['checkbox', 'radio', 'switch', 'menuitemcheckbox', 'menuitemradio'],
  ...['button', 'link', 'menuitem', 'tab', 'treeitem'],
]);

const script = ['dom', 'aria']
  .map((name) => fs.readFileSync(new URL(`../src/browser/js/${name}.js`, import.meta.url), 'utf8'))
  .join('');
const plain = (text) =>
  text
    .replace(/[\p{Co}\u200b]/gu, '')
    .replace(/\s+/g, ' ')
    .trim();

/** Chrome's controls, each with what retread's script makes of it. */
async function controlsOf(page) {
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Runtime.evaluate', {
    expression: `(() => {
      ${script};
      window.ours = (element) => [roleOf(element), nameOf(element), isShown(element)];
    })()`,
  });

  const { nodes } = await cdp.send('Accessibility.getFullAXTree');
  return Promise.all(
    nodes
      .filter((node) => !node.ignored && CONTROLS.has(node.role.value))
      .map(async (node) => {
        const { object } = await cdp.send('DOM.resolveNode', {
          backendNodeId: node.backendDOMNodeId,
        });
        const { result } = await cdp.send('Runtime.callFunctionOn', {
          objectId: object.objectId,
          functionDeclaration: 'function () { return ours(this); }',
          returnByValue: true,
        });
        const [role, name, shown] = result.value ?? [];
        return {
          chrome: `${node.role.value} ${plain(node.name.value)}`,
          retread: `${role} ${name}`,
          role,
          shown,
        };
      }),
  );
}

/** Takes a snapshot several times, and gives the last with the median time. */
async function timeSnapshot(take) {
  let outline;
  const ms = await medianOf(5, () =>
    timed(async () => {
      outline = await take();
    }),
  );
  return { outline, ms };
}

/** How many of the controls on show an outline lacks. */
function countUnlisted(controls, outline) {
  let unlisted = 0;
  for (const role of CONTROLS) {
    const shown = controls.filter((each) => each.role === role && each.shown).length;
    const listed = outline.split(`- ${role} `).length - 1;
    unlisted += Math.max(0, shown - listed);
  }
  return unlisted;
}

async function comparePage(url, page, tools) {
  await page.goto(url);
  await page.waitForTimeout(DRAW_MS);
  const theirs = await timeSnapshot(() => page.ariaSnapshot({ mode: 'ai' }));
  const controls = await controlsOf(page);
  await page.goto('about:blank');

  await tools.call('browser_visit', { url });
  await page.waitForTimeout(DRAW_MS);
  const ours = await timeSnapshot(() => tools.call('browser_snapshot', { max_chars: 1e7 }));

  // Chrome applies a style's `text-transform` to names, and targets ignore case.
  const differing = controls.filter(
    ({ chrome, retread }) => chrome.toLowerCase() !== retread.toLowerCase(),
  );
  for (const { chrome, retread } of differing) {
    console.error(`${url}: Chrome has "${chrome}", retread "${retread}"`);
  }

  return {
    controls: controls.length,
    agreed: controls.length - differing.length,
    unlisted: countUnlisted(controls, ours.outline),
    chars: ours.outline.length,
    'Playwright chars': theirs.outline.length,
    ms: ours.ms,
    'Playwright ms': theirs.ms,
  };
}

export async function compare(urls) {
  const browser = await launch();
  const tools = await new Workspace().tools();
  const page = await browser.newPage({ viewport: { width: 1280, height: 757 } });

  const results = {};
  for (const url of urls) results[url] = await comparePage(url, page, tools);

  await Promise.all([tools.close(), browser.close()]);
  return results;
}

if (process.argv[1] === import.meta.filename) console.table(await compare(process.argv.slice(2)));
