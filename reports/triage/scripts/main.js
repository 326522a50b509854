// Turns keys, clicks and news from the server into commands, and runs them one after another.
import { act, drawActions, isAvailable, isUnanswered, learnOutcome, say, undo, undoing } from "./actions.js";
import { confirm } from "./dialogs.js";
import * as list from "./list.js";
import { ask, isCutOff } from "./server.js";
import { checkReplay, replay, show } from "./ticket.js";

const $ = (id) => document.getElementById(id);
const PULSE_MS = 1000;
const TYPING_MS = 120;
const ASKING = ["dismiss", "duplicate", "comment", "reject"];
const REPLAYS = { replay: "base", replayFix: "fix", replayWork: "working-tree" };
const { place } = list;

const COMMANDS = {
  ...Object.fromEntries(["accept", "adopt", "close", "reopen"].map((name) => [name, () => act(name)])),
  ...Object.fromEntries(["critical", "major", "minor"].map((name) => [name, () => act("severity", name)])),
  undo,
  next: () => list.move(1),
  previous: () => list.move(-1),
  later: () => list.turn(1),
  earlier: () => list.turn(-1),
  select: () => list.toggle(place.current),
  all: list.selectAll,
  none: () => (place.selected.clear(), list.draw()),
  ...Object.fromEntries(Object.keys(REPLAYS).map((name) => [name, () => startReplay(name)])),
  help: () => $("help").showModal(),
};
const KEYS = {
  ...{ j: "next", k: "previous", x: "select", "*": "all", Escape: "none", "?": "help" },
  ...{ 1: "critical", 2: "major", 3: "minor" },
  ...Object.fromEntries([...document.querySelectorAll("[aria-keyshortcuts]")].map((each) => [each.ariaKeyShortcuts, each.dataset.command])),
};

// In order, so that a quick "j a" accepts the ticket that "j" led to.
let [queue, waiting] = [Promise.resolve(), 0];
function run(command) {
  const complain = (error) => say(error.message, "refusal");
  waiting += 1;
  queue = queue.then(command).catch(complain).then(() => {
    if ((waiting -= 1)) return; // Tickets that a held key passes over are not fetched.
    drawActions();
    show(place.current).catch((error) => isCutOff() || complain(error)).finally(drawActions);
  });
}

// What is typed between a key that asks a question and its dialog belongs to the answer, not to other commands.
let early = null;
function runAsking(name) {
  const typed = (early = []);
  const handOver = () => {
    if (early !== typed) return;
    early = null;
    if (!$("asking").open) return;
    $("answer").value += typed.filter((key) => key.length === 1).join("");
    $("answer").setSelectionRange($("answer").value.length, $("answer").value.length);
    if (typed.includes("Escape")) $("asking").close();
    else if (typed.includes("Enter")) $("answer").form.requestSubmit();
  };
  run(() => act(name, "", handOver));
}

async function startReplay(name) {
  await show(place.current);
  if (isAvailable(name)) void replay(place.current, REPLAYS[name]);
  else if (place.current && !isCutOff()) say(`#${place.current} has no fix that waits on a branch.`, "refusal");
}

const command = (name) => (ASKING.includes(name) ? runAsking(name) : run(COMMANDS[name]));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target === $("answer") && $("asking").open) {
    if (key !== "Enter" || event.shiftKey) return;
    target.form.requestSubmit();
  } else if (early) early.push(key);
  else if (target.matches("[type=search], dialog[open] *, dialog[open]")) return;
  else if (target.matches("select")) return keyInMenu(event);
  else if (key === "/") $("filters").elements.text.select(), $("filters").elements.text.focus();
  else if (key in KEYS) command(KEYS[key]);
  else if (target.closest("#list") && /^Arrow(Up|Down)$/.test(key)) command(key === "ArrowUp" ? "previous" : "next");
  else return;
  event.preventDefault();
});

// In a menu, keys pick a value and are never commands. The arrows pass through values on their way to one.
let isBrowsing = false;
function keyInMenu(event) {
  const { key, target } = event;
  isBrowsing = key !== " " && key !== "Enter";
  if (key === "Escape") return backToTheList();
  if (key !== "Enter") return;
  if (target.form) backToTheList();
  else if (target.value) rate(target);
  else return;
  event.preventDefault();
}

function rate(menu) {
  const { id, value } = menu;
  run(() => act(id, value));
  backToTheList();
}

for (const menu of [$("severity"), $("category")]) {
  menu.addEventListener("change", () => {
    if (menu.value && isBrowsing) say(`Enter sets the ${menu.id} to ${menu.value}.`, "working");
    else if (menu.value) rate(menu);
  });
  menu.addEventListener("blur", () => (menu.value = ""));
}
for (const name of ["keyup", "pointerdown"]) addEventListener(name, () => (isBrowsing = false));

function backToTheList() {
  $("reading").focus({ preventScroll: true });
  run(() => document.activeElement === $("reading") && $("list").querySelector("[aria-current]")?.focus({ preventScroll: true }));
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.command) command(button.dataset.command);
  if (button?.hasAttribute("data-closes")) button.closest("dialog").close();
  const row = target.closest("#list li");
  if (row && target.matches("input")) run(() => list.toggle(Number(row.dataset.ticket)));
  // Where the panes stand one below the other, the ticket would open out of sight.
  if (row && target.closest("a") && $("back").checkVisibility()) $("inspect").scrollIntoView();
});
$("back").addEventListener("click", () => (scrollTo(0, 0), backToTheList()));

const openHash = () => {
  const number = Number(location.hash.slice(1));
  if (number) run(async () => ((place.current = number), await list.load()));
};
addEventListener("hashchange", openHash);

let typing = null;
const refilter = () => (clearTimeout(typing), (typing = null), run(list.refilter));
$("filters").addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  if (target.options) refilter();
  else typing = setTimeout(refilter, TYPING_MS);
});
$("filters").addEventListener("submit", (event) => {
  event.preventDefault();
  if (typing) refilter();
  backToTheList();
});
$("all").addEventListener("change", () => run(list.selectAll));
$("stop").addEventListener("click", async () => {
  const question = "Stop the night? Its tickets and committed fixes stay. A fix that is under way is not finished.";
  if (!(await confirm(question, "Stop it"))) return;
  $("stop").disabled = true;
  await ask("stop", {}).catch((error) => say(error.message, "refusal"));
  $("stop").disabled = false;
});

let seen = null;
async function follow() {
  const pulse = await ask("pulse").catch(() => null);
  const state = pulse && JSON.stringify([pulse.revision, pulse.offers]);
  if (pulse) {
    $("night").innerHTML = pulse.night;
    undoing.isPossible = pulse.can_undo;
    list.offerLabels(pulse.labels);
    if (isUnanswered()) run(learnOutcome);
    if (state !== seen) run(refresh);
    await checkReplay().catch(() => {}); // The next pulse tries again.
  }
  seen = state;
  $("stop").hidden = !pulse?.is_stoppable;
  drawActions();
  setTimeout(follow, PULSE_MS);
}

async function refresh() {
  await list.load();
  if (!place.current) list.moveOnIfGone();
}

list.restoreFilters();
follow();
