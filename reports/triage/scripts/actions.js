// Triage actions: on the selected tickets, or else on the current one.
import { load, moveOnIfGone, place } from "./list.js";
import { ask } from "./server.js";
import { isAdoptable, shownState } from "./ticket.js";

const $ = (id) => document.getElementById(id);
const QUESTIONS = {
  dismiss: "Why dismiss %?",
  duplicate: "Which ticket is the original of %? Give its number.",
  comment: "Comment on %",
  reject: "What is wrong with the fix of %? The next try is told.",
};
const STATES = {
  accept: ["open", "fixed"],
  close: ["open", "fixed", "dismissed", "duplicate"],
  reopen: ["closed", "dismissed", "duplicate"],
  reject: ["fixed"],
};
const done = []; // What undo takes back, the latest last.

const targets = () => (place.selected.size ? [...place.selected] : place.current ? [place.current] : []);
const spoken = (tickets) => (tickets.length === 1 ? `#${tickets[0]}` : `${tickets.length.toLocaleString("en")} tickets`);

export function say(text, isRefusal = false) {
  $("said").textContent = text;
  $("said").classList.toggle("is-refusal", isRefusal);
}

export function drawActions() {
  const isMany = place.selected.size > 0;
  for (const button of $("actions").querySelectorAll("button")) {
    const command = button.dataset.command;
    const fits = isMany || (command === "adopt" ? isAdoptable() : (STATES[command]?.includes(shownState()) ?? true));
    button.disabled = { undo: !done.length, replay: !place.current }[command] ?? !(targets().length && fits);
  }
  $("severity").disabled = !targets().length;
  $("subject").textContent = isMany ? `${place.selected.size.toLocaleString("en")} selected:` : "";
}

export async function act(action, text) {
  const tickets = targets();
  if (!tickets.length) return;
  const send = (answer) => ask("act", { action, tickets, text: answer });
  const result = await (action in QUESTIONS ? converse(QUESTIONS[action].replace("%", spoken(tickets)), send) : send(text));
  if (!result) return;
  if (result.action) done.push(result.action);
  place.selected.clear();
  await conclude(result, action === "comment" ? "Comment added." : result.said);
}

export async function undo() {
  if (!done.length) return say("There is nothing to undo.", true);
  const result = await ask("act", { action: "undo", undoes: done.pop() });
  place.current = result.tickets.includes(place.current) ? place.current : result.tickets[0];
  await conclude(result, result.said);
}

async function conclude({ tickets }, said) {
  await load();
  moveOnIfGone();
  say(tickets.length ? `${spoken(tickets)}: ${said.slice(0, 200)}` : "Nothing had to change.");
}

/** A refused answer stays in the dialog with the reason, so that nothing typed is lost. */
function converse(question, send) {
  const [dialog, form] = [$("asking"), $("asking").firstElementChild];
  $("question").textContent = question;
  $("answer").value = "";
  $("refusal").hidden = true;
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => dialog.open || form.inert || resolve(null);
    form.onsubmit = async (event) => {
      event.preventDefault();
      // Closed at once, so that the next key is a command and not more of the answer.
      form.inert = true;
      dialog.close();
      try {
        resolve(await send($("answer").value.toWellFormed()));
      } catch (error) {
        Object.assign($("refusal"), { textContent: error.message, hidden: false });
        form.inert = false;
        dialog.showModal();
      }
      form.inert = false;
    };
  });
}
