// Turns keys, clicks and news from the server into commands, and runs them one after another.
import { act, drawActions, say, undo } from "./actions.js";
import * as list from "./list.js";
import { ask } from "./server.js";
import { replay, show } from "./ticket.js";

const $ = (id) => document.getElementById(id);
const PULSE_MS = 1000;
const TYPING_MS = 120;
const ASKING = ["dismiss", "duplicate", "comment", "reject"];
const { place } = list;

const COMMANDS = {
  ...Object.fromEntries(["accept", "adopt", "close", "reopen", ...ASKING].map((name) => [name, () => act(name)])),
  ...Object.fromEntries(["critical", "major", "minor"].map((name) => [name, () => act("severity", name)])),
  undo,
  next: () => list.move(1),
  previous: () => list.move(-1),
  later: () => list.turn(1),
  earlier: () => list.turn(-1),
  select: () => list.toggle(place.current),
  all: list.selectAll,
  none: () => (place.selected.clear(), list.draw()),
  replay: () => void (place.current && replay(place.current)),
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
  const complain = (error) => say(error.message, true);
  waiting += 1;
  queue = queue.then(command).catch(complain).then(() => {
    if ((waiting -= 1)) return; // Tickets that a held key passes over are not fetched.
    drawActions();
    show(place.current).then(drawActions, complain);
  });
}

// What is typed between a key that asks a question and its dialog belongs to the answer, not to other commands.
let early = null;
function runAsking(name) {
  early = [];
  run(() => {
    const [asking, typed] = [COMMANDS[name](), early];
    early = null;
    if ($("asking").open) {
      $("answer").value = typed.filter((key) => key.length === 1).join("");
      if (typed.includes("Enter")) $("answer").form.requestSubmit();
    }
    return asking;
  });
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
  else if (key === "/") $("filters").elements.text.select(), $("filters").elements.text.focus();
  else if (key in KEYS) command(KEYS[key]);
  else if (target.closest("#list") && /^Arrow(Up|Down)$/.test(key)) command(key === "ArrowUp" ? "previous" : "next");
  else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.command) command(button.dataset.command);
  if (button?.hasAttribute("data-closes")) button.closest("dialog").close();
  const row = target.closest("#list li");
  if (row && target.matches("input")) run(() => list.toggle(Number(row.dataset.ticket)));
});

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
  $("reading").focus({ preventScroll: true });
  run(() => $("list").querySelector("[aria-current]")?.focus());
});
$("all").addEventListener("change", () => run(list.selectAll));
$("severity").addEventListener("change", ({ target }) => {
  if (target.value) command(target.value);
  target.value = "";
});
$("stop").addEventListener("click", async () => {
  $("stop").disabled = true;
  await ask("stop", {}).catch((error) => say(error.message, true));
  $("stop").disabled = false;
});

let revision = null;
async function follow() {
  const pulse = await ask("pulse").catch(() => null);
  if (pulse) {
    $("night").innerHTML = pulse.night;
    $("stop").hidden = !pulse.is_stoppable;
    list.offerLabels(pulse.labels);
    if (pulse.revision !== revision) run(refresh);
    revision = pulse.revision;
  }
  setTimeout(follow, PULSE_MS);
}

async function refresh() {
  await list.load();
  if (!place.current) list.moveOnIfGone();
}

list.restoreFilters();
follow();
