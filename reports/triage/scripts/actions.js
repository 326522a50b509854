// Triage actions: on the selected tickets, or else on the current one.
import { confirm, converse, hasDraft } from "./dialogs.js";
import { load, moveOnIfGone, outOfSight, place } from "./list.js";
import { ask, isCutOff, Lost } from "./server.js";
import { shownTicket, show } from "./ticket.js";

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
const UNKNOWN = "No answer came, so it may or may not have been done. The page will tell once the server answers.";
export const undoing = { isPossible: false };
let unanswered = null; // The request of which nobody knows yet whether it was carried out.

const targets = () => (place.selected.size ? [...place.selected] : place.current ? [place.current] : []);
const spoken = (tickets) => (tickets.length === 1 ? `#${tickets[0]}` : `${tickets.length.toLocaleString("en")} tickets`);

export function say(text, tone = "") {
  Object.assign($("said"), { textContent: text, className: tone && `is-${tone}` });
}

/** A key and its button obey the same answer. */
export function isAvailable(command) {
  const ticket = shownTicket();
  if (isCutOff()) return false;
  if (command === "undo") return undoing.isPossible;
  if (command.startsWith("replay")) return Boolean(ticket) && (command !== "replayFix" || "unmerged" in ticket);
  if (place.selected.size) return true;
  if (!ticket) return false;
  return command === "adopt" ? "adoptable" in ticket : (STATES[command]?.includes(ticket.state) ?? true);
}

export function drawActions() {
  for (const control of document.querySelectorAll(":is(#actions, #more) :is([data-command], select)")) {
    control.disabled = !isAvailable(control.dataset.command ?? control.id);
  }
  $("subject").textContent = place.selected.size ? `${place.selected.size.toLocaleString("en")} selected:` : "";
}

/** `onAsking` is called once a question is on screen, or it is clear that none will be. */
export async function act(action, text, onAsking = () => {}) {
  const tickets = targets();
  const hidden = outOfSight();
  const unseen = hidden.length ? ` (${spoken(hidden)} not on this page)` : "";
  try {
    if (!tickets.length) return;
    if (!place.selected.size) await show(place.current); // A quick "j e" is ahead of the page.
    if (!isCutOff() && !isAvailable(action)) return say(whyNot(action), "refusal");
    const send = (answer) => carryOut({ action, tickets, text: answer, states: STATES[action] ?? [] });
    const draft = action !== "duplicate" && `${action} ${tickets}`;
    let answering;
    if (action in QUESTIONS) answering = converse(QUESTIONS[action].replace("%", spoken(tickets) + unseen), send, draft);
    else if (!unseen || (await confirmUnseen(action, tickets, hidden))) answering = send(text);
    onAsking();
    const result = await answering;
    if (result) await conclude(result, action);
    else if (hasDraft(draft)) say("Nothing was sent. What you typed is kept, and is there when you come back to it.", "warning");
  } finally {
    onAsking();
  }
}

function whyNot(action) {
  const { ticket, state } = shownTicket();
  if (action === "adopt") return `#${ticket} has no rule to adopt.`;
  const advice = action === "reopen" && state === "fixed" ? " To drop its fix, press f." : "";
  return `#${ticket} is ${state}, so that does not apply. Nothing was changed.${advice}`;
}

function confirmUnseen(action, tickets, hidden) {
  const verb = action in STATES || action === "adopt" ? action[0].toUpperCase() + action.slice(1) : "Change";
  const which = hidden.length === 1 ? `#${hidden[0]} is` : `${spoken(hidden)} are`;
  return confirm(`${which} selected, but not on this page. ${verb} ${spoken(tickets)}?`, `${verb} ${spoken(tickets)}`);
}

/** The server knows the last action, so undo outlasts a reload, and one that fails skips nothing. */
export async function undo() {
  // Whoever presses it again for want of an answer does not mean the action before.
  if (unanswered?.action === "undo" && (await learnOutcome())) return;
  await conclude(await carryOut({ action: "undo" }), "undo");
}

async function carryOut(asked) {
  const request = crypto.randomUUID();
  say(asked.tickets?.length > 1 ? `Working on ${spoken(asked.tickets)}…` : "Working…", "working");
  try {
    return await ask("act", { ...asked, request });
  } catch (error) {
    say("");
    if (!(error instanceof Lost)) throw error;
    unanswered = { request, action: asked.action };
    const result = await ask(`outcomes/${request}`, {}).catch(() => Promise.reject(new Lost(UNKNOWN)));
    unanswered = null;
    if (!result) throw new Error(`${error.message} Nothing was changed.`);
    return result;
  }
}

export const isUnanswered = () => Boolean(unanswered);

/** Whether the request without an answer was carried out after all. */
export async function learnOutcome() {
  if (!unanswered) return false;
  const { request, action } = unanswered;
  const result = await ask(`outcomes/${request}`, {}).catch(() => Promise.reject(new Lost(UNKNOWN)));
  unanswered = null;
  if (result) await conclude(result, action);
  else say("Your last action never arrived. Nothing was changed.", "refusal");
  return Boolean(result);
}

async function conclude({ tickets, said, news }, action) {
  if (action !== "undo") place.selected.clear();
  else if (!tickets.includes(place.current)) place.current = tickets[0];
  undoing.isPossible ||= tickets.length > 0;
  const done = tickets.length ? `${spoken(tickets)}: ${action === "comment" ? "Comment added." : said}` : "Nothing had to change.";
  // It is done, even if the list cannot be had just now.
  await load().then(moveOnIfGone, () => {});
  say([done, ...news].join(" "), news.length ? "warning" : "");
}
