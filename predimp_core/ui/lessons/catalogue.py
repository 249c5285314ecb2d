"""The lessons, in the order that they are taught. The navigation reads this list."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lesson:
    """`url_path` is also the name of its page's file, and of its formulas' file."""

    url_path: str
    title: str
    question: str

    @property
    def path(self) -> str:
        return f"pages/{self.url_path}.py"


ATTACK = Lesson("lesson_attack", "1. The attack", "Can a marker made from nothing look useful?")
TRUTH = Lesson("lesson_truth", "2. Rewarding the truth", "Which index rewards the truth?")
NOISE = Lesson("lesson_noise", "3. Noise", "Why does noise look useful?")
SIMULATION = Lesson(
    "lesson_simulation", "4. The simulation study", "How often does each index get it right?"
)
SEPARATION = Lesson("lesson_separation", "5. Separation", "What happens when a cell is empty?")
RARE_EVENTS = Lesson(
    "lesson_rare_events", "6. Rare events", "Which fit is best when events are rare?"
)
WEAK_MODEL = Lesson(
    "lesson_weak_model", "7. A weak old model", "Can a marker with nothing new win on every score?"
)
LESSONS = (ATTACK, TRUTH, NOISE, SIMULATION, SEPARATION, RARE_EVENTS, WEAK_MODEL)
