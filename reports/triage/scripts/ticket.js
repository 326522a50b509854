// The pane that shows the current ticket, and its replays.
import { ask } from "./server.js";

const $ = (id) => document.getElementById(id);
const VERDICTS = {
  passed: ["good", "It passes."],
  failed: ["bad", "It still fails."],
  "nothing-to-check": ["warn", "This ticket has nothing to check."],
};
const WITHOUT_ITS_FIX = ["warn", "It fails without its fix, which is not merged yet."];
const TRY_THE_FIX = "Press b to replay it on the fix's branch.";
const TRY_THE_TREE = "That leaves out uncommitted work; press w to replay it on the working tree.";
const OUT_OF_DATE = "Out of date: the code or the flow has changed since. Replay it again.";
const replays = new Map();
let shown = { number: null, html: null };
let wanted = null;

/** Its number as `ticket`, its `state`, and the keys `adoptable` and `unmerged` where they hold. */
export const shownTicket = () => $("ticket").firstElementChild?.dataset;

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
  for (const key of Object.keys(article.dataset)) delete article.dataset[key];
  Object.assign(article.dataset, after.dataset);
}

/** `on` is "base", "fix" or "working-tree". */
export async function replay(number, on) {
  const tell = (told) => replays.set(number, told) && drawReplay();
  const lacksItsFix = on === "base" && "unmerged" in shownTicket();
  tell({ tone: "", text: "Replaying from a clean start…" });
  $("reading").scrollTop = 0;
  try {
    const { result, reason, output, ran, stamp } = await ask(`tickets/${number}/replay`, { on });
    const isExpected = result === "failed" && lacksItsFix;
    const [tone, verdict] = isExpected ? WITHOUT_ITS_FIX : (VERDICTS[reason ?? result] ?? ["warn", "It could not be replayed."]);
    const advice = result === "failed" && on === "base" ? ` ${isExpected ? TRY_THE_FIX : TRY_THE_TREE}` : "";
    tell({ tone, text: `${verdict} ${ran}${advice}\n\n${output.trim()}`, on, stamp });
  } catch (error) {
    tell({ tone: "warn", text: error.message });
  }
}

/** Marks the shown verdict if its branch, its files or its flow have changed since. */
export async function checkReplay() {
  const told = replays.get(shown.number);
  if (!told?.stamp) return;
  told.isOutOfDate = told.stamp !== (await ask(`tickets/${shown.number}/stamp`, { on: told.on }));
  drawReplay();
}

function drawReplay() {
  const { tone = "", text = "", isOutOfDate } = replays.get(shown.number) ?? {};
  const whole = isOutOfDate ? `${OUT_OF_DATE}\n\n${text}` : text;
  if ($("replayed").textContent === whole) return;
  Object.assign($("replayed"), { className: isOutOfDate ? "quiet" : tone, textContent: whole, hidden: !text });
}
