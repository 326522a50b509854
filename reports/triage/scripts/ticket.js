// The pane that shows the current ticket, and its replays.
import { ask } from "./server.js";

const $ = (id) => document.getElementById(id);
const VERDICTS = {
  passed: ["good", "It passes now."],
  failed: ["bad", "It still fails."],
  "nothing-to-check": ["warn", "This ticket has nothing to check."],
};
const replays = new Map();
let shown = { number: null, html: null };
let wanted = null;

export const shownState = () => $("ticket").firstElementChild?.dataset.state;

export const isAdoptable = () => Boolean($("ticket").firstElementChild?.hasAttribute("data-adoptable"));

export async function show(number) {
  wanted = number;
  const html = number ? await ask(`tickets/${number}`) : "";
  if (wanted !== number || html === shown.html) return;
  if (number === shown.number && html && shown.html) update(html);
  else {
    $("ticket").innerHTML = html;
    $("reading").scrollTop = 0;
  }
  shown = { number, html };
  drawReplay();
}

/** Parts that have not changed stay as they are, so that a video plays on and what was unfolded stays so. */
function update(html) {
  const parse = (text) => Object.assign(document.createElement("template"), { innerHTML: text }).content.firstElementChild;
  const [article, before, after] = [$("ticket").firstElementChild, parse(shown.html), parse(html)];
  const live = new Map([...before.children].map((part, at) => [part.outerHTML, article.children[at]]));
  const parts = [...after.children].map((part) => live.get(part.outerHTML) ?? part);
  for (const part of [...article.children]) if (!parts.includes(part)) part.remove();
  parts.forEach((part, at) => article.children[at] === part || article.insertBefore(part, article.children[at] ?? null));
  article.dataset.state = after.dataset.state;
}

export async function replay(number) {
  const tell = (tone, text) => replays.set(number, { tone, text }) && drawReplay();
  tell("", "Replaying from a clean start…");
  $("reading").scrollTop = 0;
  try {
    const { result, reason, output } = await ask(`tickets/${number}/replay`, {});
    const [tone, verdict] = VERDICTS[reason ?? result] ?? ["warn", "It could not be replayed."];
    tell(tone, `${verdict}\n\n${output.trim()}`);
  } catch (error) {
    tell("warn", error.message);
  }
}

function drawReplay() {
  const { tone = "", text = "" } = replays.get(shown.number) ?? {};
  Object.assign($("replayed"), { className: tone, textContent: text, hidden: !text });
}
