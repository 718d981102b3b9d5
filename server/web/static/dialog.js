// Shows the pages that are sheets in a dialog. It lies outside the part of the page that live
// updates change, so they leave its form alone.

import { fetchPage } from "./fetch.js";
import { refocus, refresh } from "./live.js";

const dialog = document.getElementById("dialog");
let opener = null;

export function watchDialogs() {
  document.addEventListener("click", (event) => {
    if (event.target.closest("dialog [data-close]")) {
      event.preventDefault();
      dialog.close();
    }
    const link = event.target.closest("a[data-dialog]");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      openDialog(link.href, link);
    }
  });
  dialog.addEventListener("submit", submit);
  dialog.addEventListener("close", () => {
    if (dialog.open) return;
    dialog.replaceChildren();
    refocus(opener);
  });
  // What was reviewed is no longer what would be booked.
  document.addEventListener("input", ({ target }) => target.form?.toggleAttribute("data-edited", true));
}

export async function openDialog(address, from) {
  const sheetAddress = new URL(address);
  if (!sheetAddress.searchParams.has("next")) sheetAddress.searchParams.set("next", location.pathname + location.search);
  from.ariaBusy = "true";
  try {
    const { page } = await fetchPage(sheetAddress);
    if (!dialog.open) opener = from;
    if (!show(page, sheetAddress)) location.assign(address);
  } catch {
    toast("The server did not answer. Try again.");
  } finally {
    from.ariaBusy = null;
  }
}

function show(page, address) {
  const sheet = page.querySelector("[data-sheet]");
  if (!sheet) return false;
  // Live updates follow a sheet whose own page is live, which one with a form never is.
  if ("live" in page.body.dataset) sheet.dataset.source = address;
  dialog.replaceChildren(sheet);
  if (!dialog.open) dialog.showModal();
  const first = ['[aria-invalid="true"]', "[autofocus]", "input:not([type=hidden])", "footer [data-close]", ".close", "a"];
  const target = first.map((selector) => sheet.querySelector(selector)).find(Boolean);
  // A field at the end of a long form must not scroll past what is to be read, nor let Enter confirm it unread.
  dialog.scrollTop = 0;
  const fold = sheet.querySelector("footer")?.getBoundingClientRect().top;
  const unread = target.matches('input:not([aria-invalid="true"])') && target.getBoundingClientRect().bottom > fold;
  (unread ? sheet.querySelector(".close") : target).focus();
  return true;
}

async function submit(event) {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const typed = new Set();
  const note = ({ target }) => typed.add(target);
  try {
    if ("signedOut" in form.dataset) await adoptSession(form);
    form.addEventListener("input", note);
    const body = new URLSearchParams(new FormData(form, event.submitter));
    // A field named "action" hides the form's own property.
    const { page, response, signedIn } = await fetchPage(form.getAttribute("action"), { method: "POST", body });
    if (!form.isConnected) return;
    form.toggleAttribute("data-signed-out", !signedIn);
    if (!signedIn && response.status < 500) {
      warn(form, "You were signed out, so nothing was done. Send this form again once you have signed in.");
      refresh();
    } else if (response.redirected) arrive(response.url);
    else if (!signedIn || !page.querySelector("[data-sheet] :is(form, .padded)")) warn(form, page.querySelector(".empty p")?.textContent);
    else showAnswer(page, typed);
  } catch {
    warn(form);
  } finally {
    form.removeEventListener("input", note);
    form.ariaBusy = null;
  }
}

// showAnswer moves the fields that were edited while the form was on its way into the one that has come back.
function showAnswer(page, typed) {
  const focused = document.activeElement;
  show(page);
  const form = dialog.querySelector("form");
  for (const field of form ? typed : []) {
    const twins = [...form.querySelectorAll(`[name="${CSS.escape(field.name)}"]`)];
    twins.find((twin) => field.type !== "checkbox" || twin.value === field.value)?.replaceWith(field);
    field.closest("details")?.toggleAttribute("open", true);
    form.toggleAttribute("data-edited", true);
  }
  if (typed.has(focused)) focused.focus();
}

// adoptSession ties a form that has outlived its session to the one that the browser has now.
async function adoptSession(form) {
  const { page, signedIn } = await fetchPage(location.href);
  if (signedIn) form.elements.csrf.value = page.querySelector("[name=csrf]").value;
}

function arrive(address) {
  if (pageOf(address) === pageOf(location.href) && "live" in document.body.dataset) {
    dialog.close();
    toast("Done");
    refresh();
  } else {
    location.assign(address);
  }
}

function pageOf(address) {
  const { pathname, searchParams } = new URL(address);
  return JSON.stringify([pathname, [...searchParams].filter(([, value]) => value).sort()]);
}

// warn keeps the form, with its request ID, so that sending it again cannot act twice.
function warn(form, message = "The server did not answer. It is safe to send the form again.") {
  const warning = Object.assign(document.createElement("p"), {
    id: "problem",
    className: "notice red",
    role: "alert",
    textContent: message,
  });
  form.querySelector("#problem")?.remove();
  form.prepend(warning);
  warning.scrollIntoView({ block: "nearest" });
}

function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  setTimeout(() => element.replaceChildren(), 3000);
}
