// Questions to the user.
import { Lost } from "./server.js";

const $ = (id) => document.getElementById(id);
const drafts = new Map();

export function confirm(question, yes) {
  const dialog = $("confirming");
  $("doubt").textContent = question;
  $("go-on").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => dialog.open || resolve(dialog.returnValue === "yes")));
}

/**
 * Gives what `send` makes of the answer, or null. Nothing typed is lost: a refused answer stays in the dialog with the
 * reason, and one that was left is there again when the same `draft` is asked for.
 */
export function converse(question, send, draft) {
  const [dialog, form] = [$("asking"), $("asking").firstElementChild];
  $("question").textContent = question;
  $("answer").value = drafts.get(draft) ?? "";
  $("refusal").hidden = true;
  dialog.showModal();
  return new Promise((resolve, reject) => {
    dialog.onclose = () => {
      if (dialog.open || form.inert) return;
      if (draft) drafts.set(draft, $("answer").value);
      resolve(null);
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      // Closed at once, so that the next key is a command and not more of the answer.
      form.inert = true;
      dialog.close();
      if (draft) drafts.set(draft, $("answer").value);
      try {
        const result = await send($("answer").value.toWellFormed());
        dialog.onclose = null;
        drafts.delete(draft);
        resolve(result);
      } catch (error) {
        if (error instanceof Lost) return reject(error); // Sending it again might do it twice.
        Object.assign($("refusal"), { textContent: error.message, hidden: false });
        form.inert = false;
        dialog.showModal();
      } finally {
        form.inert = false;
      }
    };
  });
}

export const hasDraft = (draft) => Boolean(drafts.get(draft));
