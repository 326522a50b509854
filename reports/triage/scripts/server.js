// Talking to `qaloop triage`. Addresses are relative, so each carries the page's key.
const trouble = document.getElementById("trouble");
const SILENT = "qaloop triage does not answer. Start it again, and open the address that it prints.";
const RESTARTED = "This tab is out of date: qaloop triage was started again, with a new key. Open the address that it printed.";

/** No answer came, so the request may or may not have been carried out. */
export class Lost extends Error {}

export const isCutOff = () => !trouble.hidden;

function warn(text) {
  if (trouble.textContent !== text) Object.assign(trouble, { textContent: text, hidden: !text });
  document.body.classList.toggle("is-cut-off", Boolean(text));
}

/** Throws an Error whose message is for the user. */
export async function ask(path, body) {
  let response, text;
  try {
    response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    warn(SILENT);
    throw new Lost("No answer came.");
  }
  warn(response.status === 403 ? RESTARTED : "");
  if (response.status >= 500) throw new Lost("qaloop triage ran into an error, which its terminal shows.");
  if (!response.ok) throw new Error(text);
  return response.headers.get("content-type").includes("json") ? JSON.parse(text) : text;
}
