"""A seeded walk through the pages in one visit, which remembers what every control showed."""

import random
import re

from predimp_core.ui.lessons.catalogue import LESSONS

STUDY = ["Set up", "Result", "Fake marker", "Further checks", "Report", "Plan"]
PAGES = [*STUDY, *(lesson.title for lesson in LESSONS)]
# These make work that would take most of the walk's time.
_SLOW = ("resamples", "lesson_simulation_datasets")
_MODELS = ("outcome", "old", "new")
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
            && !box.closest('details:not([open])') && box.checkVisibility();
        return shown ? [[box.className.match(/st-key-(\\S+)/)[1], [kind, read()]]] : [];
    }))"""


def controls(visitor):
    """The kind and the value of each control in sight, by key."""
    return visitor.page.evaluate(_CONTROLS)


class Walk:
    def __init__(self, visitor, seed):
        self.visitor, self.random = visitor, random.Random(seed)
        self.page, self.seen, self.steps = "", {}, []

    def tour(self, moves):
        """Every page once, in a random order, with so many moves on each."""
        for page in self.random.sample(PAGES, len(PAGES)):
            self.page = page
            self.visitor.go(page)
            self._check("go")
            for _ in range(moves * (2 if page in STUDY[:2] else 1)):
                self._move()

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
            key = self.random.choice(keys)
            self._change(key)
            self.seen = {k: v for k, v in self.seen.items() if not self._follows(k, key)}
            self._check(f"change {key}")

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
            self.visitor.fill(key, self.random.choice(typed))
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

    def _click_one(self, found):
        if count := min(found.count(), 6):
            found.nth(self.random.randrange(count)).click()

    def _check(self, step):
        self.steps.append(f"{self.page}: {step}")
        assert "Something went wrong" not in self.visitor.text(), self.steps
        assert not self.visitor.page.get_by_test_id("stException").count(), self.steps
        for key, (_, value) in controls(self.visitor).items():
            assert self.seen.setdefault((self.page, key), value) == value, (key, self.steps)
