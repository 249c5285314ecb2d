"""A seeded walk through the pages in one visit, which remembers what every control showed.

Each page that shows the result must say when the models have been changed since, and must show
what it would if it had kept nothing from earlier.
"""

import random
import re

from predimp_core.ui.lessons.catalogue import LESSONS

STUDY = ["Set up", "Result", "Fake marker", "Further checks", "Report", "Plan"]
PAGES = [*STUDY, *(lesson.title for lesson in LESSONS)]
# These make work that would take most of the walk's time.
_SLOW = ("resamples", "lesson_simulation_datasets")
_MODELS = ("outcome", "old", "new")
_ANALYSED = re.compile("outcome|old|new|kind|event|form_.*")
_OF_THE_RESULT = STUDY[1:]
_TYPED = ("3", "12,5", "0.4", "25", "x")
_CONTROLS = """() => Object.fromEntries([...document.querySelectorAll(
        '[data-testid=stMain] [data-testid=stElementContainer][class*=st-key-]'
    )].flatMap(box => {
        const input = box.querySelector('input');
        const kind = box.querySelector('[data-testid]')?.dataset.testid;
        const all = selector => [...box.querySelectorAll(selector)];
        const read = {
            stSlider: () => input.getAttribute('aria-valuetext') ?? input.value,
            stRadio: () => all('input').findIndex(each => each.checked),
            stButtonGroup: () => all('[aria-checked=true]').map(each => each.innerText),
            stCheckbox: () => input.checked,
            stMultiSelect: () => all('[data-tag]').map(each => each.innerText),
            stSelectbox: () => input.value,
            stTextInput: () => input.value,
            stNumberInput: () => input.value,
        }[kind];
        const shown = read && !input?.disabled && !box.closest('[data-testid=stForm]')
            && !box.closest('[class*=st-key-box_]:has(.refusal)')
            && !box.closest('details:not([open])') && box.checkVisibility();
        return shown ? [[box.className.match(/st-key-(\\S+)/)[1], [kind, read()]]] : [];
    }))"""


def controls(visitor):
    """The kind and the value of each control in sight, by key."""
    return visitor.page.evaluate(_CONTROLS)


class Walk:
    """It starts from a result that is up to date. `holding` is the fixture of that name."""

    def __init__(self, visitor, seed, holding):
        self.visitor, self.random, self.holding = visitor, random.Random(seed), holding
        self.page, self.seen, self.steps = "", {}, []
        self.compared, self.out_of_date, self.marked = {}, False, set()

    def tour(self, moves):
        """Every page once, in a random order, with so many moves on each."""
        for page in self.random.sample(PAGES, len(PAGES)):
            self.go(page)
            for _ in range(moves * (2 if page in STUDY[:2] else 1)):
                self._move()
            if page == "Report":
                self._type_and_download()

    def go(self, page):
        self.page = page
        self.visitor.go(page)
        self._check("go")

    def change(self, key):
        self._change(key)
        self.seen = {k: v for k, v in self.seen.items() if not self._follows(k, key)}
        self._check(f"change {key}")
        if self.page in _OF_THE_RESULT:
            self._check_against_a_fresh_page()

    def _move(self):
        main = self.visitor.page.get_by_test_id("stMain")
        folds = main.locator("[role=tab]:visible, details:not([open]) > summary:visible")
        keys = [key for key in controls(self.visitor) if key not in _SLOW]
        if self.page in STUDY and folds.count() and (not keys or self.random.random() < 0.4):
            fold = folds.nth(self.random.randrange(folds.count()))
            words = fold.inner_text()
            fold.click()
            self.visitor.settle()
            self._check(f"open {words}")
        elif keys:
            self.change(self.random.choice(keys))

    def _type_and_download(self):
        if "assay" not in controls(self.visitor):
            self.visitor.page.get_by_text("Describe your study").click()
        self.visitor.type("assay", words := f"assay {self.random.random()}")
        assert words in self.visitor.download("Settings file").decode(), self.steps
        self.seen[self.page, "assay"] = words

    def _follows(self, known, changed):
        page, key = known
        if changed in _MODELS[:2] or key not in _MODELS:
            return key == changed or page == self.page == "Set up" or key.startswith("candidate_")
        return key == changed

    def _change(self, key):
        page = self.visitor.page
        box, kind = page.locator(f".st-key-{key}"), controls(self.visitor)[key][0]
        if kind == "stSlider":
            box.get_by_role("slider").press(self.random.choice(["ArrowLeft", "ArrowRight", "Home"]))
        elif kind in ("stRadio", "stCheckbox"):
            self._click_one(box.locator("label:has(input)"))
        elif kind == "stButtonGroup":
            self._click_one(box.get_by_role("radio"))
        elif kind in ("stTextInput", "stNumberInput") or key in ("thresholds", "cutoffs", "betas"):
            typed = [each for each in _TYPED if kind != "stNumberInput" or each.isdigit()]
            self._type_and_click(key, self.random.choice(typed))
        else:
            # Scrolling closes an open list, so it comes first.
            box.evaluate("box => box.scrollIntoView({block: 'center'})")
            self.visitor.settle()
            box.locator("input").press("ArrowDown")
            page.get_by_role("listbox").wait_for()
            self._click_one(
                page.get_by_role("option").filter(has_not_text=re.compile("Select |No "))
            )
            page.evaluate("document.activeElement.blur()")
        self.visitor.settle()

    def _type_and_click(self, key, text):
        """The box must then hold the text, or say why it cannot."""
        self.visitor.type(key, text)
        self.visitor.page.get_by_role("heading", level=1, include_hidden=True).click(force=True)
        self.visitor.settle()
        kind, shown = controls(self.visitor).get(key, (None, None))
        assert kind != "stTextInput" or shown in (text, text.replace(",", ".")), (key, self.steps)

    def _click_one(self, found):
        if count := min(found.count(), 6):
            found.nth(self.random.randrange(count)).click()

    def _check(self, step):
        self.steps.append(f"{self.page}: {step}")
        assert "Something went wrong" not in self.visitor.text(), self.steps
        assert not self.visitor.page.get_by_test_id("stException").count(), self.steps
        shown = {key: value for key, (_, value) in controls(self.visitor).items()}
        for key, value in shown.items():
            assert self.seen.setdefault((self.page, key), value) == value, (key, self.steps)
        if self.page == "Set up":
            self.compared = self.compared or {
                k: shown[k] for k in filter(_ANALYSED.fullmatch, shown)
            }
            self.out_of_date = any(shown.get(k, v) != v for k, v in self.compared.items())
        elif self.out_of_date and self.page in _OF_THE_RESULT:
            assert "have changed" in self.visitor.text(), self.steps
            self.marked.add(self.page)

    def _check_against_a_fresh_page(self):
        kept = self._settled_text()
        with self.holding("afresh"):
            self.visitor.go(self.page)
        assert self._settled_text() == kept, self.steps

    def _settled_text(self):
        self.visitor.page.locator(".st-key-checking").wait_for(state="detached")
        self.visitor.settle()
        return self.visitor.page.locator("[data-testid=stMain] .stHtml").all_text_contents()
