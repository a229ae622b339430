//! The functions of `js/api.js`, each with its arguments' and its answer's types.

use std::collections::HashMap;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::answers::{
    Changes, Cover, Detail, Events, Located, Lookup, Offer, Openers, Point, Readiness,
    ReadyElement, ReadyState, SiteData, Suggestion, ToolbarState,
};
use super::outline::{Badge, BadgeStyle, Outline, OutlineScope};
use super::world::{Handle, World, data};
use crate::browser::error::{OrMoved, PageError};
use crate::browser::page::Page;
use crate::browser::tabs::Frame;
use crate::domain::arrival::PageFacts;
use crate::domain::challenge::Challenge;
use crate::domain::element::query::Query;
use crate::domain::element::{Description, Scroll, Snapshot};
use crate::domain::evidence::{Effect, PageStatus};
use crate::domain::options::SelectOption;
use crate::domain::routine::{Caret, Offset};
use crate::domain::rows::container::ListFacts;
use crate::domain::rows::listing::Listing;
use crate::domain::rows::paging::Pager;
use crate::domain::write::FormState;

/// A call that takes a minute counts as hung, so no wait for a page's timers is longer than this.
const LONGEST_TIMER: Duration = Duration::from_secs(25);

type Answer<T> = Result<T, PageError>;

fn ms(duration: Duration) -> Value {
    data(duration.as_millis() as u64)
}

/// One frame's document. An element is named by its `node`, a number that lasts as long as it does.
pub struct Dom<'a> {
    page: &'a Page,
    frame: Frame,
}

impl<'a> Dom<'a> {
    pub fn new(page: &'a Page, frame: &Frame) -> Self {
        Self {
            page,
            frame: frame.clone(),
        }
    }

    /// The current tab's main frame.
    pub fn main(page: &'a Page) -> Self {
        Self {
            page,
            frame: page.main_frame(),
        }
    }

    pub(super) async fn world(&self) -> Answer<World> {
        World::of(self.page, &self.frame).await
    }

    async fn call<T: DeserializeOwned>(&self, name: &str, arguments: Vec<Value>) -> Answer<T> {
        self.world().await?.call(name, arguments).await
    }

    /// For a large answer, which the script gives as JSON text. That crosses the protocol faster,
    /// and is parsed straight into its type, in a fraction of the memory.
    async fn call_for_text<T: DeserializeOwned>(
        &self,
        name: &str,
        arguments: Vec<Value>,
    ) -> Answer<T> {
        let text: String = self.call(name, arguments).await?;
        serde_json::from_str(&text).map_err(|error| PageError::Script(format!("{name}: {error}")))
    }

    // Finding elements.

    /// Waits up to `wait`, inside the page, for one of the queries to find its element ready.
    pub async fn locate(
        &self,
        queries: &[Query],
        readiness: Readiness,
        at: Option<Offset>,
        wait: Duration,
    ) -> Answer<Lookup> {
        let token = self.page.token();
        let request = json!({
            "queries": queries,
            "readiness": readiness,
            "token": token,
            "at": at,
            "wait_ms": wait.as_millis() as u64,
            "sketches": readiness.takes_input() && self.page.wants_sketch(),
        });

        let mut lookup: Lookup = self.call("locate", vec![data(request)]).await?;
        if let Located::Ready(element) = &mut lookup.located {
            element.frame = self.frame.clone();
            element.token = token;
        }
        Ok(lookup)
    }

    /// The same, for callers that need no reason why an element is not ready.
    pub async fn ready(
        &self,
        queries: &[Query],
        readiness: Readiness,
        wait: Duration,
    ) -> Answer<Option<ReadyElement>> {
        let lookup = self
            .locate(queries, readiness, None, wait)
            .await
            .or_moved()?;
        Ok(lookup.and_then(|lookup| lookup.located.ready()))
    }

    /// Any match that is on show at this moment.
    pub async fn present(&self, query: &Query) -> Answer<Option<ReadyElement>> {
        self.ready(
            std::slice::from_ref(query),
            Readiness::Presence,
            Duration::ZERO,
        )
        .await
    }

    pub async fn count(&self, query: &Query) -> Answer<usize> {
        self.call("countOf", vec![data(query)]).await
    }

    /// The elements that a query can't tell apart.
    pub async fn matches(&self, query: &Query) -> Answer<Vec<u32>> {
        self.call("matchesOf", vec![data(query)]).await
    }

    /// Scrolls through a list that draws only the rows in view. Returns whether a query matches.
    pub async fn scroll_to_find(
        &self,
        queries: &[Query],
        scroll: &Scroll,
        limit: Duration,
    ) -> Answer<bool> {
        self.call("scrollToFind", vec![data(queries), data(scroll), ms(limit)])
            .await
    }

    /// The same through the columns of a grid.
    pub async fn scroll_across_to_find(&self, queries: &[Query], scroll: &Scroll) -> Answer<bool> {
        self.call("scrollAcrossToFind", vec![data(queries), data(scroll)])
            .await
    }

    /// Whether a query gives this element, and no other.
    pub async fn finds(&self, query: &Query, node: u32) -> Answer<bool> {
        self.call("findsElement", vec![data(query), data(node)])
            .await
    }

    pub async fn suggestion(&self, field: u32, label: &str) -> Answer<Suggestion> {
        self.call("suggestionNamed", vec![data(field), data(label)])
            .await
    }

    /// The point at which a drag ends, if its element is in view.
    pub async fn drop_point(&self, query: &Query, at: Option<Offset>) -> Answer<Option<Point>> {
        self.call("dropPoint", vec![data(query), data(at)]).await
    }

    pub async fn focused(&self) -> Answer<u32> {
        self.call("focused", vec![]).await
    }

    pub async fn body(&self) -> Answer<u32> {
        self.call("body", vec![]).await
    }

    // Describing the page.

    /// The controls and text. `controls_only` leaves out tables' plain text, outside `within`.
    pub async fn snapshot(&self, within: Option<&Query>, detail: Detail) -> Answer<Snapshot> {
        self.call_for_text("snapshot", vec![data(within), data(detail)])
            .await
    }

    pub async fn describe(&self, node: u32) -> Answer<Description> {
        self.call("describe", vec![data(node)]).await
    }

    pub async fn form_state(&self) -> Answer<FormState> {
        self.call("formState", vec![]).await
    }

    pub async fn status(&self) -> Answer<PageStatus> {
        self.call("pageStatus", vec![]).await
    }

    /// The short texts of the links and buttons on show.
    pub async fn short_labels(&self) -> Answer<Vec<String>> {
        self.call("shortLabels", vec![]).await
    }

    pub async fn red_lines(&self) -> Answer<Vec<String>> {
        self.call("redLines", vec![]).await
    }

    pub async fn page_facts(&self) -> Answer<PageFacts> {
        self.call("pageFacts", vec![]).await
    }

    /// Whether the page asks for a password in place of its content. A box in the margin of a page
    /// that has much else does not, and nor does a page that can't be asked.
    pub async fn asks_password(&self) -> bool {
        match self.status().await {
            Ok(status) if status.has_sign_in_box => {
                self.page_facts().await.is_ok_and(|page| page.is_sign_in())
            }
            status => status.is_ok_and(|status| status.asks_password),
        }
    }

    pub async fn openers(&self, node: u32) -> Answer<Openers> {
        self.call("openersOf", vec![data(node)]).await
    }

    /// The select that offers an option. With no `field`, it may not be one that edits a record.
    /// With one that is not empty, it must have that `name`.
    pub async fn select_offering(
        &self,
        option: &str,
        field: Option<&str>,
    ) -> Answer<Option<Offer>> {
        self.call("selectOffering", vec![data(option), data(field)])
            .await
    }

    /// Whether the last input event was this field's.
    pub async fn was_typed_in(&self, node: u32) -> Answer<bool> {
        self.call("wasTypedIn", vec![data(node)]).await
    }

    pub async fn lists(&self) -> Answer<Vec<ListFacts>> {
        self.call("describeLists", vec![]).await
    }

    /// The notice that an element is, or is in.
    pub async fn cover(&self, node: u32) -> Answer<Cover> {
        self.call("describeCover", vec![data(node)]).await
    }

    pub async fn title(&self) -> Answer<String> {
        self.call("title", vec![]).await
    }

    pub async fn origin(&self) -> Answer<String> {
        self.call("origin", vec![]).await
    }

    pub async fn ready_state(&self) -> Answer<ReadyState> {
        self.call("readyState", vec![]).await
    }

    // Waiting.

    /// Lets queued work run, such as the rendering of a reply that has just arrived.
    pub async fn next_frame(&self) -> Answer<Changes> {
        self.call("changesAfterFrame", vec![]).await
    }

    /// Waits, for about `limit` at most, until the timers of a recorded effect have run.
    pub async fn wait_for_timers(&self, effect: &Effect, limit: Duration) -> Answer<()> {
        let debounce = Duration::from_millis(effect.debounce_ms).min(LONGEST_TIMER);
        let arguments = vec![
            ms(debounce),
            data(effect.late_ms),
            ms(limit.min(LONGEST_TIMER)),
        ];
        self.call("timersRan", arguments).await
    }

    /// Waits until an editor has copied its text into its hidden field.
    pub async fn wait_for_editor(&self, limit: Duration) -> Answer<()> {
        self.call("editorMirrored", vec![ms(limit)]).await
    }

    pub async fn becomes_checked(&self, node: u32, wanted: bool, limit: Duration) -> Answer<bool> {
        self.call("becomesChecked", vec![data(node), data(wanted), ms(limit)])
            .await
    }

    // Reading.

    /// A field's value, or an element's text.
    pub async fn read(&self, node: u32) -> Answer<String> {
        self.call("readElement", vec![data(node)]).await
    }

    /// What a field holds, unless the page has taken the field away.
    pub async fn typed_value(&self, node: u32) -> Answer<Option<String>> {
        self.call("typedValue", vec![data(node)]).await
    }

    pub async fn attribute(&self, node: u32, name: &str) -> Answer<Option<String>> {
        self.call("readAttribute", vec![data(node), data(name)])
            .await
    }

    /// The rows of a table or list; `None` for any other element.
    pub async fn rows(&self, node: u32) -> Answer<Option<Listing>> {
        self.call_for_text("readRows", vec![data(node)]).await
    }

    /// The bytes at a `blob:` address, as a `data:` address.
    pub async fn read_blob(&self, address: &str) -> Answer<String> {
        self.call("readBlob", vec![data(address)]).await
    }

    /// Hides all but a child, until [`Dom::end_printing`].
    pub async fn show_only(&self, child: &Frame, height: u32) -> Answer<()> {
        self.call_on_owner(child, "showOnlyFrame", vec![data(height)])
            .await
    }

    pub async fn document_height(&self) -> Answer<u32> {
        self.call("documentHeight", vec![]).await
    }

    pub async fn challenge(&self) -> Answer<Challenge> {
        self.call("describeChallenge", vec![]).await
    }

    /// Makes the document what it was when it called `print`, until [`Dom::end_printing`].
    pub async fn show_as_printed(&self) -> Answer<()> {
        self.call("takeBackChanges", vec![]).await
    }

    /// Lets a window close that was kept open to be saved as a PDF.
    pub async fn end_printing(&self) -> Answer<()> {
        self.call("endPrinting", vec![]).await
    }

    // Loops.

    pub async fn list_items(&self, items: &Query) -> Answer<Listing> {
        self.call_for_text("listItems", vec![data(items)]).await
    }

    /// Whether a listed row is still there as it was.
    pub async fn has_row(&self, locator: &Value) -> Answer<bool> {
        self.call("hasRow", vec![data(locator)]).await
    }

    /// Scrolls toward a list's end. Returns whether anything moved.
    pub async fn scroll_on(&self, items: &Query) -> Answer<bool> {
        self.call("scrollOn", vec![data(items)]).await
    }

    pub async fn pager(&self, next_page: &Query) -> Answer<Pager> {
        self.call("describePager", vec![data(next_page)]).await
    }

    // The later parts of an input.

    /// Arms the guard for a text's next key, and takes the focus back if the page has moved it.
    /// Returns `false` if nothing can rightly take the key.
    pub async fn arm_for_next_key(&self, token: u64) -> Answer<bool> {
        self.call("armForNextKey", vec![data(token)]).await
    }

    /// Returns `false` if the first click has put something else at this point.
    pub async fn arm_for_second_click(&self, token: u64, point: Point) -> Answer<bool> {
        self.call("armForSecondClick", vec![data(token), data(point)])
            .await
    }

    /// Disarms the guard, and says whether it swallowed a part of the last input.
    pub async fn was_cut_short(&self) -> Answer<bool> {
        self.call("wasCutShort", vec![]).await
    }

    // Changing controls that take no real input.

    /// Returns `false`, having changed nothing, if the select no longer has these options.
    pub async fn select_options(&self, node: u32, options: &[&SelectOption]) -> Answer<bool> {
        self.call("selectOptions", vec![data(node), data(options)])
            .await
    }

    /// Puts back what [`Dom::select_options`] has changed, without telling the page.
    pub async fn undo_selection(&self, node: u32) -> Answer<()> {
        self.call("undoSelection", vec![data(node)]).await
    }

    /// How many options can be chosen before this one, if the select's list is open.
    pub async fn keys_to_option(&self, node: u32, option: &SelectOption) -> Answer<Option<usize>> {
        self.call("keysToOption", vec![data(node), data(option.index)])
            .await
    }

    /// Returns `false` if the focused field or editor has no such place.
    pub async fn put_caret(&self, node: u32, caret: &Caret) -> Answer<bool> {
        self.call("putCaret", vec![data(node), data(caret)]).await
    }

    /// Where a drag begins and ends that selects these words of an element, if it can.
    pub async fn ends_of_words(&self, node: u32, words: &str) -> Answer<Option<[Point; 2]>> {
        self.call("endsOfWords", vec![data(node), data(words)])
            .await
    }

    pub async fn has_selected(&self, words: &str) -> Answer<bool> {
        self.call("hasSelected", vec![data(words)]).await
    }

    pub async fn leave_field(&self, node: u32) -> Answer<()> {
        self.call("leaveField", vec![data(node)]).await
    }

    /// Tells a field's listeners that it has the focus.
    pub async fn announce_focus(&self, node: u32) -> Answer<()> {
        self.call("announceFocus", vec![data(node)]).await
    }

    /// Sets a date, colour or range input. Returns whether it took the value.
    pub async fn set_value(&self, node: u32, value: &str) -> Answer<bool> {
        self.call("setValue", vec![data(node), data(value)]).await
    }

    /// The one-character boxes that a code is spread over, from this one on.
    pub async fn code_boxes(&self, node: u32) -> Answer<Vec<u32>> {
        self.call("codeBoxes", vec![data(node)]).await
    }

    /// The keys of an on-screen keypad, by the characters that they enter.
    pub async fn keypad_keys(&self, node: u32) -> Answer<HashMap<char, u32>> {
        self.call("keypadKeys", vec![data(node)]).await
    }

    pub async fn disarm_guard(&self) -> Answer<()> {
        self.call("disarm", vec![]).await
    }

    pub async fn fill_storage(&self, saved: &SiteData) -> Answer<()> {
        self.call("fillStorage", vec![data(saved)]).await
    }

    /// Empties local and session storage, and the window's name.
    pub async fn clear_storage(&self) -> Answer<()> {
        self.call("clearStorage", vec![]).await
    }

    pub async fn read_storage(&self) -> Answer<SiteData> {
        self.call("readStorage", vec![]).await
    }

    // Handles, for the protocol's own commands.

    pub async fn element(&self, node: u32) -> Answer<Handle> {
        self.world()
            .await?
            .handle("element", vec![data(node)])
            .await
    }

    /// Tells the script that the page listens at an element, or at the document.
    pub async fn note_listener(&self, at: &Handle, events: Events) -> Answer<()> {
        self.call("noteListener", vec![at.to_json(), data(events)])
            .await
    }

    /// An element, its ancestors, and then the document.
    pub async fn lineage(&self, node: u32) -> Answer<Vec<Handle>> {
        self.world()
            .await?
            .handles("lineage", vec![data(node)])
            .await
    }

    /// The elements that may hide a closed shadow root.
    pub async fn possible_hosts(&self) -> Answer<Vec<Handle>> {
        self.world().await?.handles("possibleHosts", vec![]).await
    }

    /// Tells the script what one of those elements hides, if anything.
    pub async fn adopt_root(&self, host: &Handle, root: Option<&Handle>) -> Answer<()> {
        let root = root.map_or_else(|| data(()), Handle::to_json);
        self.call("adoptRoot", vec![host.to_json(), root]).await
    }

    /// A file input that is in no document.
    pub async fn detached_file_input(&self) -> Answer<Handle> {
        self.world()
            .await?
            .handle("detachedFileInput", vec![])
            .await
    }

    /// The size of each of an input's files, or `None` for one that the browser can't read.
    pub async fn file_sizes(&self, input: &Handle) -> Answer<Vec<Option<u64>>> {
        self.call("fileSizes", vec![input.to_json()]).await
    }

    /// A file that the person chose while recording.
    pub async fn chosen_file(&self, index: usize) -> Answer<Handle> {
        self.world()
            .await?
            .handle("chosenFile", vec![data(index)])
            .await
    }

    // The frames inside this one.

    async fn call_on_owner<T: DeserializeOwned>(
        &self,
        child: &Frame,
        name: &str,
        rest: Vec<Value>,
    ) -> Answer<T> {
        let world = self.world().await?;
        let owner = world
            .session
            .call("DOM.getFrameOwner", json!({ "frameId": child.0 }))
            .await?;
        let owner = world.resolve(&owner).await?;
        world
            .call(name, [vec![owner.to_json()], rest].concat())
            .await
    }

    pub async fn child_label(&self, child: &Frame) -> Answer<String> {
        self.call_on_owner(child, "frameLabel", vec![]).await
    }

    /// Counted from 1.
    pub async fn child_position(&self, child: &Frame) -> Answer<usize> {
        self.call_on_owner(child, "framePosition", vec![]).await
    }

    pub async fn child_corner(&self, child: &Frame) -> Answer<Option<(i32, i32)>> {
        self.call_on_owner(child, "frameCorner", vec![]).await
    }

    /// Whether a child is the notice that `cover` is, or is the backdrop of.
    pub async fn child_is_notice(&self, child: &Frame, cover: u32) -> Answer<bool> {
        self.call_on_owner(child, "frameIsNotice", vec![data(cover)])
            .await
    }

    /// Where a child's point lies in this frame, unless it is covered. A token arms the guard.
    pub async fn child_point(
        &self,
        child: &Frame,
        point: Point,
        token: Option<u64>,
    ) -> Answer<Option<Point>> {
        self.call_on_owner(child, "throughFrame", vec![data(point), data(token)])
            .await
    }

    // Screenshots and the toolbar.

    pub async fn mark_secret(&self, node: u32) -> Answer<()> {
        self.call("markSecret", vec![data(node)]).await
    }

    /// The texts in which [`Dom::mask_secrets`] looks for its secrets.
    pub async fn maskable_texts(&self) -> Answer<Vec<String>> {
        self.call("maskableTexts", vec![]).await
    }

    pub async fn mask_secrets(&self, secrets: &[String]) -> Answer<()> {
        self.call("maskSecrets", vec![data(secrets)]).await
    }

    /// Outlines an element until the masks are removed.
    pub async fn highlight(&self, node: u32) -> Answer<()> {
        self.call("highlight", vec![data(node)]).await
    }

    /// The same for one that may be out of view or covered. Gives whether it can be seen.
    pub async fn point_out(&self, node: u32) -> Answer<bool> {
        self.call("pointOut", vec![data(node)]).await
    }

    pub async fn remove_masks(&self) -> Answer<()> {
        self.call("removeMasks", vec![]).await
    }

    /// Draws labels over the page, in place of any that were there.
    pub async fn show_badges(&self, badges: &[Badge], style: &BadgeStyle<'_>) -> Answer<()> {
        self.call("showBadges", vec![data(badges), data(style)])
            .await
    }

    pub async fn show_toolbar(&self, state: Option<&ToolbarState<'_>>) -> Answer<()> {
        self.call("showToolbar", vec![data(state)]).await
    }

    // For agents.

    pub async fn outline(&self, scope: OutlineScope<'_>) -> Answer<Outline> {
        let (name, arguments) = match scope {
            OutlineScope::Controls => ("outline", vec![data(false)]),
            OutlineScope::Whole => ("outline", vec![data(true)]),
            OutlineScope::At { x, y } => ("itemAt", vec![data(x), data(y)]),
            OutlineScope::Focused => ("itemInFocus", vec![]),
            OutlineScope::Matching(query) => ("itemsMatching", vec![data(query)]),
        };
        self.call(name, arguments).await
    }

    /// Whether an element of an [`Outline`] is still in the page.
    pub async fn is_alive(&self, document: u64, node: Option<u32>) -> Answer<bool> {
        self.call("isAlive", vec![data(document), data(node)]).await
    }

    /// An element's text, or with `None` the whole document's.
    pub async fn readable_text(&self, node: Option<u32>) -> Answer<String> {
        self.call("readableText", vec![data(node)]).await
    }

    /// The shortened HTML of each element that a selector matches.
    pub async fn compressed_html(&self, css: &str) -> Answer<Vec<String>> {
        self.call("compressedHtml", vec![data(css)]).await
    }
}
