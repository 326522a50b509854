// Talking to `qaloop triage`. Addresses are relative, so each carries the page's key.
const trouble = document.getElementById("trouble");

/** Throws an Error whose message is for the user. */
export async function ask(path, body) {
  let response;
  try {
    response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
  } catch {
    trouble.textContent = "qaloop triage does not answer. Start it again, and open the address that it prints.";
    trouble.hidden = false;
    throw new Error("Nothing was changed.");
  }
  trouble.hidden = true;
  if (!response.ok) throw new Error(await response.text());
  return response.headers.get("content-type").includes("json") ? response.json() : response.text();
}
