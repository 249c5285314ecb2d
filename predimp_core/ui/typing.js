// A click uses what the boxes show, or stops at a box that cannot be used.
//
// Streamlit sends a box's text only when it loses the focus, by which time a button has acted on
// the page as it was. So a click after typing waits for the server's answer, and is made again.

const BOX = ":is(.stTextInput, .stNumberInput, .stMultiSelect):not(.stForm *) input";
const NEVER_HELD = "[class*=st-key-cancel_] *, .st-key-remove *";
const BUTTON = `:is(.stButton, .stDownloadButton):not(${NEVER_HELD}) button`;
const LINK = "a[data-testid]";
const REFUSED = "[class*=st-key-box_]:has(.refusal) input, .stNumberInput [aria-invalid=true]";
// A page that waits for a comparison has drawn all that it will until then.
const DRAWN = "[data-test-script-state=notRunning], .st-key-cancel_run[data-stale=false]";
const HELD = "data-click-held";
const POLL_MS = 25;

let typed = false;
let asked = 0;
let answered = 0;
let ask;

addEventListener("input", ({ target }) => (typed ||= target.matches(BOX)), true);

// Or the page would be redrawn, and the button moved, between the press and the release.
addEventListener("mousedown", (event) => typed && clicked(event) && event.preventDefault(), true);

addEventListener(
  "click",
  (event) => {
    const control = clicked(event);
    if (control && (typed || (control.matches(BUTTON) && refusedBox()))) {
      event.preventDefault();
      event.stopImmediatePropagation();
      typed ? clickOnceAnswered(control) : refusedBox().focus();
    }
  },
  true,
);

// Streamlit also makes events of this name during the typing, which are not trusted ones.
addEventListener("focusout", (event) => event.isTrusted && enterNewEntry(event.target), true);

addEventListener(
  "keydown",
  (event) => {
    if (event.key === "Tab") enterNewEntry(event.target);
    // Escape only closes a list. Streamlit would also clear the choice.
    if (event.key === "Escape" && event.target.matches(".stSelectbox input")) {
      event.stopImmediatePropagation();
      event.target.blur();
    }
  },
  true,
);

// A list that takes new entries would drop one that was typed without Enter.
function enterNewEntry(box) {
  if (document.querySelector("[role=option]")?.textContent === `Add: ${box.value}`) {
    box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  }
}

function clicked({ target }) {
  return target.closest(`${BUTTON}, ${LINK}`);
}

function refusedBox() {
  return [...document.querySelectorAll(REFUSED)].find((box) => box.checkVisibility());
}

async function clickOnceAnswered(control) {
  const key = control.closest("[class*=st-key-]")?.className.match(/st-key-\S+/)[0];
  const words = control.textContent;
  const isLink = control.matches(LINK);
  const turn = (asked = Date.now());
  document.activeElement.blur();
  ask(turn);
  document.body.toggleAttribute(HELD, true);
  do {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    if (asked !== turn) return; // a later click has taken its place
  } while (answered !== turn || !(isLink || document.querySelector(DRAWN)));
  typed = false;
  const redrawn = [...document.querySelectorAll(`.${CSS.escape(key)} button`)];
  const again = control.isConnected ? control : redrawn.find((each) => each.textContent === words);
  again?.click();
  document.body.removeAttribute(HELD);
}

export default function ({ data, setStateValue }) {
  answered = data.turn;
  ask = (turn) => setStateValue("turn", turn);
}
