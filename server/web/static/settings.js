// The zone and the theme, and the menus that they are set in.

function remember(name, value) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs https.
  document.cookie = `drydock-${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

export function watchSettings() {
  const root = document.documentElement;
  // The server draws an address without a zone in this one.
  remember("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  const address = new URL(location);
  if ("live" in document.body.dataset) {
    address.searchParams.set("tz", root.dataset.zone);
    address.searchParams.delete("tzBefore");
    history.replaceState(null, "", address);
  }

  document.getElementById("zone-menu")?.addEventListener("click", listZones, { once: true });
  document.addEventListener("change", ({ target }) => {
    if (target.name !== "theme") return;
    root.dataset.theme = target.value;
    remember("theme", target.value);
  });

  const openMenus = () => [...document.querySelectorAll(".menu[open]")];
  document.addEventListener("click", ({ target }) => {
    for (const menu of openMenus()) menu.open = menu.contains(target);
  });
  document.addEventListener("keydown", ({ key }) => {
    for (const menu of key === "Escape" ? openMenus() : []) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  });
}

function listZones() {
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];
  document.getElementById("zones").append(...zones.map((zone) => new Option(zone)));
}
