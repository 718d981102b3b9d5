// Shortcuts press the control that names them in aria-keyshortcuts. Arrows move within the timeline and the node map.

const steps = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

export function watchKeys() {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, select, textarea, dialog")) return;
    if (key in steps) {
      const next = neighbour(target, steps[key], key === "ArrowUp" || key === "ArrowDown");
      if (!next) return;
      event.preventDefault();
      next.focus({ preventScroll: true });
      (next.querySelector(".body") ?? next).scrollIntoView({ block: "nearest", inline: "nearest" });
    } else if (/^[a-z]$/.test(key)) {
      const control = document.querySelector(`[aria-keyshortcuts="${key}"]`);
      if (!control) return;
      event.preventDefault();
      const menu = control.closest(".menu");
      if (menu) {
        menu.open = true;
        menu.querySelector("input:not([type=hidden])").focus();
      } else {
        control.focus();
        control.click();
      }
    }
  });
}

function neighbour(from, step, vertical) {
  const group = from.closest(".lane, .zones section");
  if (!group) return null;
  if (vertical) return (step < 0 ? group.previousElementSibling : group.nextElementSibling)?.querySelector("a");
  const links = [...group.querySelectorAll("a")];
  return links[links.indexOf(from) + step];
}
