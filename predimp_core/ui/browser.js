// Tells the server which visit this tab belongs to and whether it is narrow, and keeps the address.

// Session storage outlasts a reload, and no other tab, port or site can read it.
const key = (() => {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  try {
    sessionStorage.setItem("predimp", sessionStorage.getItem("predimp") ?? fresh);
    return sessionStorage.getItem("predimp");
  } catch {
    return fresh; // The browser allows no storage, so a reload starts a new visit.
  }
})();
const narrow = matchMedia("(max-width: 640px)");

// A phone's menu would go on covering the page that was chosen in it.
addEventListener("click", ({ target }) => {
  if (target.closest("[data-testid=stSidebarNavLink]")) {
    document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click();
  }
});

export default function ({ data, setStateValue }) {
  if ("query" in data) {
    history.replaceState(history.state, "", `?${data.query}`);
    return;
  }
  narrow.onchange = () => setStateValue("tab", { key, narrow: narrow.matches });
  if (data.key !== key || data.narrow !== narrow.matches) narrow.onchange();
}
