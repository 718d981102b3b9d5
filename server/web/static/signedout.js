// Takes a page off the screen when its session ends. It is kept in memory for the sake of its open
// form, and comes back if the same person signs in from another tab.
let kept = null;

export function concealed() {
  return kept !== null;
}

export function conceal(signInPage) {
  if (kept) return;
  const dialog = document.getElementById("dialog");
  const parts = [...document.body.children].filter((part) => part !== dialog);
  kept = { title: document.title, parts, sheet: [...dialog.children] };
  for (const part of [...kept.sheet, ...parts]) part.remove();
  dialog.close();

  const main = signInPage.getElementById("main");
  const note = "Your form is kept. To get it back, sign in from another tab and return to this one.";
  main.querySelector("h1")?.after(Object.assign(document.createElement("p"), { id: "kept", textContent: note }));
  document.title = signInPage.title;
  dialog.before(main);
}

export function reveal() {
  if (!kept) return;
  const dialog = document.getElementById("dialog");
  document.getElementById("main").replaceWith(...kept.parts);
  document.title = kept.title;
  dialog.replaceChildren(...kept.sheet);
  dialog.querySelector("form")?.toggleAttribute("data-signed-out", true);
  dialog.showModal();
  kept = null;
}
