// For some pages: how far retread's roles and names agree with Chrome's, and its snapshots beside Playwright's.
// node bench/pages.mjs URL...
import fs from 'node:fs';
import { launch, timed, typical, workspace } from './lib.mjs';

const CONTROLS = new Set(
  'textbox searchbox combobox spinbutton slider listbox checkbox radio switch menuitemcheckbox menuitemradio button link menuitem tab treeitem'.split(
    ' ',
  ),
);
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
    expression: `(() => { ${script}; window.ours = (element) => [roleOf(element), nameOf(element), isShown(element)]; })()`,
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

export async function compare(urls) {
  const [browser, tools, results] = [await launch(), await workspace().tools(), {}];
  const page = await browser.newPage({ viewport: { width: 1280, height: 757 } });
  for (const url of urls) {
    await page.goto(url);
    await page.waitForTimeout(2500);
    let [theirs, ours] = [];
    const theirTime = await typical(5, () =>
      timed(async () => {
        theirs = await page.ariaSnapshot({ mode: 'ai' });
      }),
    );
    const controls = await controlsOf(page);
    await page.goto('about:blank');
    await tools.call('browser_visit', { url });
    await page.waitForTimeout(2500);
    const ourTime = await typical(5, () =>
      timed(async () => {
        ours = await tools.call('browser_snapshot', { max_chars: 1e7 });
      }),
    );
    // Chrome applies a style's `text-transform` to names, and targets ignore case.
    const differing = controls.filter(
      ({ chrome, retread }) => chrome.toLowerCase() !== retread.toLowerCase(),
    );
    for (const { chrome, retread } of differing)
      console.error(`${url}: Chrome has "${chrome}", retread "${retread}"`);
    const unlisted = [...CONTROLS].map((role) =>
      Math.max(
        0,
        controls.filter((each) => each.role === role && each.shown).length -
          ours.split(`- ${role} `).length +
          1,
      ),
    );
    results[url] = {
      controls: controls.length,
      agreed: controls.length - differing.length,
      unlisted: unlisted.reduce((a, b) => a + b),
      chars: ours.length,
      'Playwright chars': theirs.length,
      ms: ourTime,
      'Playwright ms': theirTime,
    };
  }
  await Promise.all([tools.close(), browser.close()]);
  return results;
}

if (process.argv[1] === import.meta.filename) console.table(await compare(process.argv.slice(2)));
