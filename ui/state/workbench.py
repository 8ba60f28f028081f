"""The dock's state. Each part has one owner, whose signals the tabs and the live layers follow."""

from __future__ import annotations

from functools import partial, wraps
from typing import Any, Callable

from qgis.core import Qgis, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.errors import TerraglassError
from .areas import TrainingAreas
from .choice import MethodChoice
from .inputs import Inputs
from .records import Question
from .results import Results
from .runs import Runs, ShownMaps
from .sampler import Sampler


class Workbench(QObject):
    """The owners of the state, and the messages and questions for the user. Main thread only."""

    told = pyqtSignal(str, object)  # a message, and its Qgis.MessageLevel
    questions_changed = pyqtSignal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = QgsProject.instance()
        self.questions: dict[object, Question] = {}  # the open ones, by topic
        self.inputs = Inputs(self)
        self.areas = TrainingAreas(self.inputs, self)
        self.choice = MethodChoice(self.inputs, self)
        self.maps = ShownMaps(self)
        self.runs = Runs(self.maps, self)
        self.sampler = Sampler(self)
        self.results = Results(self)

    def clear(self) -> None:
        """Empty every part, and only then say so, since each listener reads several."""
        parts = self.maps, self.inputs, self.areas, self.sampler, self.choice, self.runs
        for signal in [signal for part in (*parts, self.results) for signal in part.empty()]:
            signal.emit()
        self.withdraw(*self.questions)

    def tell(self, message: str, level: Qgis.MessageLevel = Qgis.MessageLevel.Info) -> None:
        self.told.emit(message, level)

    def warn(self, message: str) -> None:
        self.tell(message, Qgis.MessageLevel.Warning)

    def ask(self, topic: object, question: Question) -> None:
        """Ask in place of any earlier question on the topic. Closing the project withdraws it."""

        def answer(action: Callable[[], object]) -> None:
            self.withdraw(topic)
            action()

        actions = {choice: partial(answer, action) for choice, action in question.answers.items()}
        self.questions[topic] = Question(question.text, actions)
        self.questions_changed.emit()

    def withdraw(self, *topics: object) -> None:
        self.questions = {key: it for key, it in self.questions.items() if key not in topics}
        self.questions_changed.emit()


def reported(action: Callable[..., None]) -> Callable[..., None]:
    """Show a method's refusal as a message. Its object must have a `workbench`."""

    @wraps(action)
    def attempt(owner: Any, *arguments: Any) -> None:
        try:
            action(owner, *arguments)
        except TerraglassError as error:
            owner.workbench.warn(str(error))

    return attempt
